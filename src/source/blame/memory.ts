/** A log repeats its faults thousands of times, so what one search finds is kept for the next. */

import { LRUCache } from 'lru-cache';
import type { Document } from '../document';
import type { Part } from '../text/template';
import type { Blame, BlameQuery } from '../types';
import type { Snapshot } from '../workspace';
import { WINDOW } from './change';
import type { Suspect } from './inspect';

/** After this many searches in a row have found no text, only text that recurs is searched for. */
const PATIENCE = 50;
const NUMBER = /\b[\da-f]{4,}\b|\d+/g;
/** The longest value that is known again by the text on its two sides alone. */
const SHORT_VALUE = 200;

/** The place that a search led to, and the files that had anything to say then. */
export interface Lead {
  part: Part;
  bits: number;
  documents: Document[];
}

function masked(text: string): string {
  return text.replace(NUMBER, '#');
}

/** What has been learnt about one kind of change: one cause, at one kind of path. */
export class Memory {
  suspects?: Suspect[];
  logic?: Blame;
  private failures = 0;
  /** `context` is set where the rest of the prompt had a say in the answer. */
  private readonly blames = new LRUCache<string, { blame: Blame; context?: string }>({
    maxSize: 1_000_000,
    sizeCalculation: (_, key) => key.length,
  });
  /** By the text before a changed value. */
  private readonly values = new LRUCache<string, { blame: Blame; suffix: string }>({
    maxSize: 1_000_000,
    sizeCalculation: (value, key) => key.length + value.suffix.length + 1,
  });
  private readonly leads = new LRUCache<string, Lead>({ max: 128 });
  private readonly heads = new LRUCache<string, true>({ max: 1000 });

  /** The answer for strings that differ from these only in one short value, or in their numbers. */
  recall(query: BlameQuery): Blame | undefined {
    const prefix = prefixOf(query);
    const value = this.values.get(prefix);
    if (value && isFramed(query, prefix, value.suffix)) return value.blame;
    const known = this.blames.get(keyOf(query));
    return known && (known.context === undefined || known.context === contextOf(query)) ? known.blame : undefined;
  }

  keep(query: BlameQuery, blame: Blame, { inText, contested }: { inText: boolean; contested: boolean }): void {
    this.failures = inText ? 0 : this.failures + 1;
    if (!contested && blame.sources[0]?.kind === 'value' && blame.sources[0].confidence === 'high') {
      const [prefix, suffix] = [prefixOf(query), suffixOf(query)];
      if (isFramed(query, prefix, suffix)) this.values.set(prefix, { blame, suffix });
    }
    this.blames.set(keyOf(query), { blame, context: contested ? contextOf(query) : undefined });
  }

  /** Where a change in what looks like the same string led. */
  lead(query: BlameQuery): Lead | undefined {
    return marksOf(query)
      .map((mark) => this.leads.get(mark))
      .find(Boolean);
  }

  keepLead(query: BlameQuery, lead: Lead): void {
    for (const mark of marksOf(query)) this.leads.set(mark, lead);
  }

  /** Text that a template wrote turns up again; what a user or a tool wrote does not. */
  isWorthSearching({ before = '', after = '', index = 0 }: BlameQuery): boolean {
    if (this.failures < PATIENCE) return true;
    const heads = [before, after].map((text) => masked(text.slice(Math.max(0, index - 8), index + 16))).filter(Boolean);
    const recurs = heads.some((head) => this.heads.has(head));
    for (const head of heads) this.heads.set(head, true);
    return recurs;
  }
}

/** The text before the word that changed. */
function prefixOf({ after = '', index = 0 }: BlameQuery): string {
  return after.slice(
    0,
    index -
      /[\p{L}\d]*$/u.exec(after.slice(Math.max(0, index - 40), index).replace(/[^]*[\u2e80-\uffff]/, ''))![0].length,
  );
}

/** The text after the line that changed. */
function suffixOf({ after = '', index = 0 }: BlameQuery): string {
  const end = after.indexOf('\n', index);
  return end < 0 ? '' : after.slice(end);
}

function isFramed({ before = '', after = '' }: BlameQuery, prefix: string, suffix: string): boolean {
  const room = prefix.length + suffix.length;
  return (
    room >= SHORT_VALUE &&
    [before, after].every(
      (text) =>
        text.length > room &&
        text.length <= room + SHORT_VALUE &&
        text.slice(text.length - suffix.length) === suffix &&
        !text.slice(prefix.length, text.length - suffix.length).includes('\n'),
    )
  );
}

const keys = new WeakMap<BlameQuery, string>();

function keyOf(query: BlameQuery): string {
  if (!keys.has(query)) {
    const { before = '', after = '', index = 0 } = query;
    const lead = after.slice(Math.max(0, index - WINDOW), index);
    const trails = [before, after].map((text) => text.slice(index, index + WINDOW).replace(/^[\da-f]+/, ''));
    // The divergence may be at any digit of a number.
    const digits = /[\da-f]*$/.exec(lead.slice(-64))![0].length;
    keys.set(query, masked([lead.slice(0, lead.length - digits), ...trails].join('\0')));
  }
  return keys.get(query)!;
}

/** A string is known again by either end, in either request, or by the text that leads up to the change. */
function marksOf({ before = '', after = '', index = 0 }: BlameQuery): string[] {
  const line = after.lastIndexOf('\n', index - 1) + 1;
  const marks = [after.slice(0, 80), after.slice(-80), before.slice(0, 24), after.slice(Math.max(0, line - 80), line)];
  return marks.filter((mark) => mark.length >= 24).map(masked);
}

/** Enough of a prompt to tell one program's from another's. */
function contextOf({ texts }: BlameQuery): string {
  const early = texts.filter(({ tier }, i) => tier !== 'messages' || i === 0);
  return masked(early.map(({ text }) => text.slice(0, 200) + text.slice(-100)).join('\0'));
}

/** The opening of the system text, which tells the agents of one log apart. */
export function programOf({ texts }: BlameQuery): string {
  return masked(texts.find(({ tier, role }) => tier === 'system' || role === 'system')?.text.slice(0, 60) ?? '');
}

const memories = new WeakMap<Snapshot, LRUCache<string, Memory>>();

/** `details` are whatever else sets this kind of change apart. */
export function memoryFor(snapshot: Snapshot, { cause, path = '', setting }: BlameQuery, details: string[]): Memory {
  if (!memories.has(snapshot)) memories.set(snapshot, new LRUCache({ max: 32 }));
  const known = memories.get(snapshot)!;
  // A cache key is new each time; other settings go back and forth between a few values.
  const values = setting && cause !== 'cache-key' ? [setting.before, setting.after].sort() : [];
  const kind = [cause, path.replace(/\d+/g, '#'), setting?.name, ...values, ...details].join('\0');
  if (!known.has(kind)) known.set(kind, new Memory());
  return known.get(kind)!;
}
