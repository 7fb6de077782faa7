import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { Document } from '../document';
import type { FileSnapshot } from '../files/snapshot';
import type { Wanted } from '../flow/fields';
import { Program } from '../flow/program';
import type { TraceStep } from '../flow/step';
import type { BlameQuery, PromptString } from '../types';
import { Coverage } from './coverage';
import { Sending, type SentRequest } from './sending';

/** The longest that a checkout takes to write its files. */
const CHECKOUT_MS = 60_000;

/** In a program of fewer files, a trace misses too little for blame to look beyond the trace. */
const LARGE = 20;
/** On a way through this many files or characters, some code has any effect by chance. */
const [CROWD, CROWDED_TEXT] = [12, 150_000];

export type WiderSearch = 'names' | 'ran' | undefined;

/** The one memo of blame. It lasts as long as no file changes, and each key holds all that its answer depends on. */
function memoOf(): LRUCache<string, object> {
  return new LRUCache({ max: 2000, maxSize: 16_000_000, sizeCalculation: (_, key) => key.length + 1 });
}

/** Something of a query that is not in the key of its answer, and what it was. */
export interface Observation {
  look: (inquiry: Inquiry) => string | boolean;
  seen: string | boolean;
}

/** What the search for a sender reads of each agent's opening, with a short name for that. */
function openingsByTexts(): WeakMap<PromptString[], { text: string; hasTools: boolean; digest: string }> {
  return new WeakMap();
}

function openingOf(snapshot: FileSnapshot, texts: PromptString[]) {
  const openings = snapshot.derived(openingsByTexts);
  if (!openings.has(texts)) {
    const text = texts
      .filter(({ tier, role }) => tier !== 'tools' && /^(?:system|developer|user)$/.test(role))
      .slice(0, 8)
      .map(({ text }) => text.slice(0, 100_000))
      .join('\n');
    const hasTools = texts.some(({ tier }) => tier === 'tools');
    openings.set(texts, { text, hasTools, digest: createHash('sha1').update(`${hasTools}${text}`).digest('hex') });
  }
  return openings.get(texts)!;
}

/** One divergence, with what every provider of evidence needs to know of it. */
export class Inquiry {
  /** The same for the requests that cannot have different senders. */
  readonly sentBy: string;
  readonly observations: Observation[] = [];
  private readonly request: SentRequest;

  constructor(
    readonly snapshot: FileSnapshot,
    readonly query: BlameQuery,
  ) {
    const { api, host, model, executions } = query;
    const { digest, ...opening } = openingOf(snapshot, query.opening ?? query.texts);
    const hasReplies = query.hasReplies ?? false;
    this.request = { api, host, model, hasReplies, ...opening };
    this.sentBy = [api, host, model, executions?.id, hasReplies, digest].join(' ');
  }

  remembered<T extends object>(key: string, make: () => T): T {
    const memo = this.snapshot.derived(memoOf);
    const value = (memo.get(key) as T | undefined) ?? make();
    memo.set(key, value);
    return value;
  }

  /** Any use of the query beyond the key of its answer must go through here. `look` may run again, on other inquiries. */
  observe<T extends string | boolean>(look: (inquiry: Inquiry) => T): T {
    const seen = look(this);
    this.observations.push({ look, seen });
    return seen;
  }

  get coverage(): Coverage | undefined {
    const { executions } = this.query;
    return executions && this.remembered(`coverage ${executions.id}`, () => new Coverage(this.snapshot, executions));
  }

  get sending(): Sending {
    const { snapshot, coverage, query } = this;
    const program = this.remembered(
      `program ${query.executions?.id}`,
      () => new Program(snapshot, coverage?.isKnown ? (file) => coverage.fileRan(file) : undefined),
    );
    return this.remembered(`sending ${this.sentBy}`, () => new Sending(program, this.request, coverage));
  }

  /** Whether a file has been edited since the request was sent. */
  wasEdited(document: Document): boolean {
    return this.observe((inquiry) => isNewer(inquiry, document));
  }

  /**
   * Where else to look, if the trace alone cannot be trusted: among the functions that are named for the change, or
   * among all that ran. `isFound` says whether the trace has a fair suspect.
   */
  async widerSearch(wanted: Wanted, isFound: boolean): Promise<WiderSearch> {
    const steps = await this.steps(wanted);
    if (this.sending.program.size < LARGE) return !isFound && this.coverage?.isKnown ? 'ran' : undefined;
    const documents = [...new Set(steps.map(({ document }) => document))];
    const isCrowd =
      documents.length >= CROWD || documents.reduce((sum, { text }) => sum + text.length, 0) >= CROWDED_TEXT;
    return !isFound || isCrowd || steps[0]?.depth !== 'request' ? 'names' : undefined;
  }

  /** The code that can shape a part of the request. The user of an agent tool owns none. */
  async steps(wanted: Wanted): Promise<TraceStep[]> {
    if (this.query.agentTool) return [];
    // Many agents share one call, and so its traces.
    const { sending, query } = this;
    const key = `steps ${query.api} ${query.host} ${query.executions?.id} ${await sending.identity()} ${JSON.stringify(wanted)}`;
    return this.remembered(key, () => sending.trace(wanted));
  }
}

function isNewer({ coverage, snapshot, query }: Inquiry, document: Document): boolean {
  if (coverage?.knowsVersion(document.file)) return coverage.changedFiles.includes(document.file);
  if (query.time === undefined) return false;
  const savedAt = ({ path }: { path: string }) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  // In a fresh checkout every file is newer than the log, and none has been edited.
  const others = snapshot.entries.slice(0, 20).map(savedAt);
  const isSingledOut = others.some((time) => time <= query.time! || time < savedAt(document) - CHECKOUT_MS);
  return document.isUnsaved || (savedAt(document) > query.time && isSingledOut);
}
