import { LRUCache } from 'lru-cache';
import type { Cause } from '../../common/causes';
import type { Located } from '../align/constants';
import type { Document } from '../document';
import { pace } from '../files/pace';
import { isDecoy } from '../files/roles';
import { filesAround, filesWith } from '../files/search';
import { literalsOf } from '../text/template';
import type { Blame, BlameQuery, PromptText } from '../types';
import type { Snapshot, Workspace } from '../workspace';
import { type Candidate, candidatesOf } from './candidates';
import { type Change, changeOf } from './change';
import { type Suspect, suspectsOf } from './logic';
import { type Files, usersOf } from './origin';
import { isQuote, type Ranking, rank } from './rank';
import { toolsInOne } from './rules';
import { blameOfLogic, blameOfText, distinct } from './sources';

/** For these, the strings that differ are innocent: they were moved or dropped, not rewritten. */
const MOVED: Cause[] = ['tools-reordered', 'history-truncated'];
const MAX_FILES = 16;
const MAX_COPIES = 24;
const MAX_CHARACTERS = 600_000;
/** After this many searches in a row have found no text for one kind of change, only recurring text is searched for. */
const PATIENCE = 50;

/** What has been learnt about one kind of change: one cause, at one kind of path. */
interface Habit {
  suspects?: Suspect[];
  logic?: Blame;
  /** The places that text led to, each with the files that had anything to say then. */
  answers: Map<Candidate['part'], Document[]>;
  failures: number;
}

interface Memory {
  habits: LRUCache<string, Habit>;
  /** By the strings with their numbers masked. `context` is set where the rest of the prompt had a say. */
  blames: LRUCache<string, { blame: Blame; context?: string }>;
  seen: LRUCache<string, true>;
}

const memories = new WeakMap<Snapshot, Memory>();

function memoryOf(snapshot: Snapshot): Memory {
  if (!memories.has(snapshot)) {
    memories.set(snapshot, {
      habits: new LRUCache({ max: 200 }),
      blames: new LRUCache({ max: 500, maxSize: 8_000_000, sizeCalculation: (_, key) => key.length }),
      seen: new LRUCache({ max: 2000 }),
    });
  }
  return memories.get(snapshot)!;
}

const VALUE = /[\da-f]*\d[\da-f]*|\b[a-f]{4}\b/g;

function masked(text: string, index: number): string {
  const lead = text.slice(Math.max(0, index - 24_000), index).replace(/[\da-f]{1,64}$/, '');
  return `${lead}\0${text.slice(index, index + 24_000).replace(/^[\da-f]+/, '')}`.replace(VALUE, '#');
}

/** Enough of a prompt to tell one program's from another's. */
function contextOf({ texts }: BlameQuery): string {
  const early = texts.filter(({ tier }, i) => tier !== 'messages' || i === 0);
  return early
    .map(({ text }) => text.slice(0, 200) + text.slice(-100))
    .join('\0')
    .replace(VALUE, '#');
}

/** The places that may have written a divergence. */
export async function blame(workspace: Workspace, query: BlameQuery): Promise<Blame> {
  const found = await recallOrFind(workspace, query);
  // A file may have been opened as a log since it was blamed.
  const logs = found.sources.map(({ path }) => path).filter((path) => workspace.isLog(path));
  if (logs.length === 0) return found;
  workspace.changed(logs);
  return recallOrFind(workspace, query);
}

/** A log repeats its faults, so most answers come from memory. */
async function recallOrFind(workspace: Workspace, query: BlameQuery): Promise<Blame> {
  const files = { workspace, snapshot: await workspace.snapshot() };
  const memory = memoryOf(files.snapshot);
  const { cause, path = '', setting, before = '', after = '', index } = query;
  const addsTool = cause === 'tools-changed' && !path.endsWith('description') ? toolsInOne(query) : [];
  const values = cause === 'cache-key' ? [] : [setting?.before ?? '', setting?.after ?? ''].sort();
  const kind = [cause, path.replace(/\d+/g, '#'), setting?.name, ...values, ...addsTool].join('\0');
  const habit: Habit = memory.habits.get(kind) ?? { answers: new Map(), failures: 0 };
  memory.habits.set(kind, habit);
  const suspects = async () => (habit.suspects ??= await suspectsOf(files, query));
  const logic = async () => (habit.logic ??= await blameOfLogic(files, await suspects()));
  if (addsTool.length > 0) return join(await logic(), await definitionOf(files, query, addsTool[0]!));
  if (index === undefined || setting || MOVED.includes(cause)) return logic();

  const key = [kind, masked(before, index), masked(after, index)].join('\0');
  const known = memory.blames.get(key);
  if (known && (known.context === undefined || known.context === contextOf(query))) return known.blame;
  if (habit.failures >= PATIENCE && !recurs(memory, before, after, index)) return logic();

  const ranking = await search(files, query, changeOf(before, after, index), habit, suspects);
  habit.failures = ranking.list.length > 0 ? 0 : habit.failures + 1;
  const text = await blameOfText(files, ranking, query);
  let result = text;
  if (text.sources[0]?.confidence !== 'high') {
    result = isLogicFirst(query, ranking, await suspects()) ? join(await logic(), text) : join(text, await logic());
  }
  if (result.sources.length === 0 && cause === 'whitespace')
    result = lowered(await writerOf(files, query, after, index));
  memory.blames.set(key, { blame: result, context: ranking.leads.length > 0 ? contextOf(query) : undefined });
  return result;
}

/** The places that may have written some strings of a prompt. */
export async function blameTexts(workspace: Workspace, own: PromptText[], texts: PromptText[]): Promise<Blame> {
  const files = { workspace, snapshot: await workspace.snapshot() };
  for (const { path, text } of own.toSorted(byTelling).slice(0, 3)) {
    // Text that starts with a value is known by what follows.
    for (const index of new Set([0, text.indexOf('\n', 1) + 1, text.length >> 1])) {
      const found = await writerOf(files, { cause: 'unknown', path, texts, earlierTexts: [] }, text, index);
      if (found.sources.length > 0 && found.sources[0]!.confidence !== 'low') return found;
    }
  }
  return { sources: [], tied: 0 };
}

/** A tool is best known by its own description, and any other block by its longest string. */
function byTelling(a: PromptText, b: PromptText): number {
  const depth = ({ path }: PromptText) => (path.endsWith('/description') ? path.split('/').length : 99);
  return depth(a) - depth(b) || b.text.length - a.text.length;
}

async function writerOf(files: Files, query: BlameQuery, text: string, index: number): Promise<Blame> {
  const ranking = await search(files, query, changeOf(text.slice(0, index), text, index));
  return blameOfText(files, ranking, { ...query, cause: 'unknown', before: undefined, texts: query.texts });
}

async function definitionOf(files: Files, query: BlameQuery, tool: string): Promise<Blame> {
  for (const texts of [query.texts, query.earlierTexts]) {
    const named = texts.find(({ tier, text, path }) => tier === 'tools' && text === tool && path.endsWith('/name'));
    const description = named && texts.find(({ path }) => path === named.path.replace(/name$/, 'description'));
    if (description) return lowered(await writerOf(files, query, description.text, 0));
  }
  return { sources: [], tied: 0 };
}

function lowered({ sources, tied }: Blame): Blame {
  return { sources: sources.map((source) => ({ ...source, confidence: 'low' })), tied };
}

function join(first: Blame, second: Blame): Blame {
  return first.sources.length === 0 ? second : distinct([...first.sources, ...lowered(second).sources], first.tied);
}

/** Text that a template wrote turns up again; what a user or a tool wrote does not. */
function recurs({ seen }: Memory, before: string, after: string, index: number): boolean {
  const heads = [before, after]
    .map((text) => text.slice(Math.max(0, index - 8), index + 16).replace(VALUE, '#'))
    .filter(Boolean);
  const known = heads.some((head) => seen.has(head));
  for (const head of heads) seen.set(head, true);
  return known;
}

/** Whether a value was more likely trimmed or cut after the fact than written differently. */
function isLogicFirst(query: BlameQuery, { list: [best] }: Ranking, [suspect]: Suspect[]): boolean {
  if (!best || !suspect) return false;
  if (isQuote(best) || (!best.worded && best.score < 16)) return true;
  if (best.change !== 'value') return false;
  const { cause, path = '', before = '', after = '', index = 0 } = query;
  if (cause === 'whitespace')
    return best.loose || (suspect.score >= 8 && !/^\/(?:system|instructions|tools)/.test(path));
  return cause === 'history-edited' && (best.loose || (after.length - index) * 3 < before.length - index - 60);
}

function isSettled({ list: [best] }: Ranking): boolean {
  if (!best || isQuote(best) || !best.clean || !best.worded || best.loose || best.score < 30) return false;
  return best.change === 'value'
    ? Math.min(best.left ?? Infinity, best.right ?? Infinity) <= 120
    : best.change === 'edited';
}

/** Aligns the change with ever more files, until one explains it well. */
async function search(
  files: Files,
  query: BlameQuery,
  change: Change,
  habit?: Habit,
  suspects?: () => Promise<Suspect[]>,
): Promise<Ranking> {
  const pool = new Set<Document>();
  const align = async (documents: Document[]) => {
    for (const document of documents) pool.add(document);
    await pace();
    return rank(candidatesOf([...pool], change), query, files.snapshot);
  };

  if (habit && habit.answers.size > 0) {
    const ranking = await align([...habit.answers.values()].flat());
    const [best] = ranking.list;
    const isAsBefore =
      best && habit.answers.has(best.part) && best.clean && !best.loose && (best.left ?? Infinity) <= 120;
    if (isAsBefore && (best.right !== undefined || isSettled(ranking))) return ranking;
    pool.clear();
  }
  let ranking = await align(await documentsAround(files, change));
  if (!isSettled(ranking)) {
    const more = await documentsFarther(files, change);
    more.push(...((await suspects?.())?.slice(0, 8).map(({ document }) => document) ?? []));
    // A hole between two constants has no text of its own to be found by.
    for (const neighbour of neighboursOf([...new Set([...pool, ...more])], change))
      more.push(...(await usersOf(files, neighbour, 3)));
    if (more.some((document) => !pool.has(document))) ranking = await align(more);
  }
  const copies = (await copiesOf(files, ranking)).filter((document) => !pool.has(document));
  if (copies.length > 0) ranking = await align(copies);
  const [best] = ranking.list;
  if (best && habit && habit.answers.size < 8) {
    const nearby = neighboursOf([...pool], change);
    habit.answers.set(
      best.part,
      [...ranking.list.slice(0, 8), ...nearby].map(({ document }) => document),
    );
  }
  return ranking;
}

async function documentsAround({ workspace, snapshot }: Files, { after, before }: Change): Promise<Document[]> {
  const trailing = [after, before].map(({ haystack, at }) => haystack.text.slice(at));
  const leading = after.haystack.text.slice(0, after.at);

  const documents: Document[] = [];
  let characters = 0;
  for (const { path, size } of filesAround(snapshot, leading, trailing).slice(0, MAX_FILES)) {
    if (documents.length >= 3 && characters + size > MAX_CHARACTERS) continue;
    const document = await workspace.document(path);
    if (document) documents.push(document);
    characters += size;
  }
  return documents;
}

/** The other files that have the text next to the best place. To be sure of it, they must all have been tried. */
async function copiesOf({ workspace, snapshot }: Files, { list: [best] }: Ranking): Promise<Document[]> {
  if (!best?.worded) return [];
  const { parts } = best.template;
  const k = parts.indexOf(best.part);
  const phrases =
    best.part.kind === 'text'
      ? [best.part.text.slice(Math.max(0, best.index! - 80), best.index! + 80)]
      : [
          ...literalsOf(parts.slice(Math.max(0, k - 2), k)).map(({ text }) => text.slice(-100)),
          ...literalsOf(parts.slice(k, k + 3)).map(({ text }) => text.slice(0, 100)),
        ];
  // The words at its ends may have been cut.
  const phrase = phrases
    .reduce((a, b) => (b.length > a.length ? b : a), '')
    .replace(/^(?=.{40})\w+|(?<=.{40})\w+$/gs, '');
  const holders = filesWith(snapshot, phrase, 24).filter(({ role }) => !isDecoy(role));
  const documents =
    holders.length > MAX_COPIES ? [] : await Promise.all(holders.map(({ path }) => workspace.document(path)));
  return documents.filter((document) => document !== undefined);
}

/** A long value pushes its template out of sight. This looks further back, for the line that introduces it. */
async function documentsFarther({ workspace, snapshot }: Files, { after }: Change): Promise<Document[]> {
  const lines = after.haystack.text.slice(0, after.at).split('\n').reverse();
  const heads = new Set(
    [...lines.slice(0, 300), lines.at(-1)!].map((line) =>
      /^[^:：]{0,48}/
        .exec(line)![0]
        .replace(/(?<=.{40})\w+$/, '')
        .trim(),
    ),
  );
  const documents: Document[] = [];
  let reads = 0;
  for (const head of heads) {
    const holders = head.length < 4 ? [] : filesWith(snapshot, head).filter(({ role }) => !isDecoy(role));
    for (const { path } of holders.length > 150 ? [] : holders) {
      const document = ++reads <= 400 && workspace.text(path)?.includes(head) && (await workspace.document(path));
      if (document && !documents.includes(document) && documents.push(document) === 5) return documents;
    }
  }
  return documents;
}

/** The templates that have the most text near the change. */
function neighboursOf(documents: Document[], { after }: Change): Located[] {
  const near = changeOf('', after.haystack.text.slice(Math.max(0, after.at - 3000), after.at + 3000), 0).after.haystack;
  return documents
    .filter(({ role }) => !isDecoy(role))
    .flatMap((document) =>
      document.outline.templates.map((template) => ({
        document,
        template,
        found: near.sample(template.parts).found,
      })),
    )
    .filter(({ found }) => found >= 40)
    .sort((a, b) => b.found - a.found)
    .slice(0, 3);
}
