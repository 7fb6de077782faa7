import type { Cause } from '../../common/causes';
import type { Document } from '../document';
import { pace } from '../files/pace';
import { FAR, NEAR } from '../files/search';
import type { Blame, BlameQuery, PromptText } from '../types';
import type { Files, Workspace } from '../workspace';
import { type Change, changeIn, changeOf } from './change';
import type { Suspect } from './inspect';
import { suspectsOf } from './logic';
import { type Memory, memoryFor, programOf } from './memory';
import { usersOf } from './origin';
import { candidatesOf } from './pivots';
import { copiesOf, documentsAround, documentsFarther, neighboursOf } from './pool';
import { CLOSE, distanceOf, isQuote, NEXT_TO, type Ranking, rank } from './rank';
import { toolsInOne } from './rules';
import { blameOfLogic, blameOfText, distinct, lowered } from './sources';
import { spacingOf } from './whitespace';

/** For these, the line that wrote the text is the line at fault. */
const WRITTEN: Cause[] = ['volatile-time', 'volatile-id', 'system-changed'];
/** For these, the strings that differ are innocent: they were moved or dropped, not rewritten. */
const MOVED: Cause[] = ['tools-reordered', 'history-truncated'];

/** The places that may have written a divergence. */
export async function blame(workspace: Workspace, query: BlameQuery): Promise<Blame> {
  const found = await recallOrFind(workspace, query);
  // A file may have been opened as a log since it was blamed.
  const logs = found.sources.map(({ path }) => path).filter((path) => workspace.isLog(path));
  if (logs.length === 0) return found;
  workspace.changed(logs);
  return recallOrFind(workspace, query);
}

async function recallOrFind(workspace: Workspace, query: BlameQuery): Promise<Blame> {
  const files = { workspace, snapshot: await workspace.snapshot() };
  const { cause, path = '', setting, after = '', index } = query;
  const tools = cause === 'tools-changed' && !path.endsWith('description') ? toolsInOne(query) : [];
  const isUnwritten = index === undefined || setting !== undefined || MOVED.includes(cause);
  const details = cause === 'whitespace' ? [spacingOf(query)] : tools;
  const memory = memoryFor(files.snapshot, query, isUnwritten ? [programOf(query), ...details] : details);
  const suspects = async () => (memory.suspects ??= await suspectsOf(files, query));
  const logic = async () => (memory.logic ??= await blameOfLogic(files, await suspects()));
  if (tools.length > 0) {
    memory.logic ??= join(await blameOfLogic(files, await suspects()), await definitionOf(files, query, tools[0]!));
    return memory.logic;
  }
  if (isUnwritten) return logic();
  const known = memory.recall(query);
  if (known) return known;
  if (!memory.isWorthSearching(query)) return logic();

  const ranking = await search(files, query, changeIn(query), memory, suspects);
  const text = await blameOfText(files, ranking, query);
  let result = text;
  const confidence = text.sources[0]?.confidence ?? 'low';
  if (confidence === 'low' || (confidence === 'medium' && !WRITTEN.includes(cause))) {
    result = isLogicFirst(query, ranking, await suspects()) ? join(await logic(), text) : join(text, await logic());
  }
  if (result.sources.length === 0 && cause === 'whitespace')
    result = lowered(await writerOf(files, query, after, index));
  memory.keep(query, result, { inText: text.tied > 0, contested: ranking.leads.length > 0 });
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
  return blameOfText(files, ranking, { ...query, cause: 'unknown', before: undefined });
}

async function definitionOf(files: Files, query: BlameQuery, tool: string): Promise<Blame> {
  for (const texts of [query.texts, query.earlierTexts]) {
    const named = texts.find(({ tier, text, path }) => tier === 'tools' && text === tool && path.endsWith('/name'));
    const description = named && texts.find(({ path }) => path === named.path.replace(/name$/, 'description'));
    if (description) return lowered(await writerOf(files, query, description.text, 0));
  }
  return { sources: [], tied: 0 };
}

function join(first: Blame, second: Blame): Blame {
  return first.sources.length === 0 ? second : distinct([...first.sources, ...lowered(second).sources], first.tied);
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
  return best.change === 'value' ? distanceOf(best) <= NEXT_TO : best.change === 'edited';
}

/** Aligns the change with ever more files, until one explains it well. */
async function search(
  files: Files,
  query: BlameQuery,
  change: Change,
  memory?: Memory,
  suspects?: () => Promise<Suspect[]>,
): Promise<Ranking> {
  const pool = new Set<Document>();
  const align = async (documents: Document[]) => {
    for (const document of documents) pool.add(document);
    await pace();
    return rank(candidatesOf([...pool], change), query, files.snapshot);
  };

  const lead = memory?.lead(query);
  if (lead) {
    const ranking = await align(lead.documents);
    const [best] = ranking.list;
    if (best?.part === lead.part && !best.loose && Math.abs(best.bits - lead.bits) < 2 * CLOSE) return ranking;
    pool.clear();
  }
  let ranking = await align(await documentsAround(files, change, NEAR));
  if (!isSettled(ranking)) {
    const more = [...(await documentsAround(files, change, FAR)), ...(await documentsFarther(files, change))];
    more.push(...((await suspects?.())?.slice(0, 8).map(({ document }) => document) ?? []));
    // A hole between two constants has no text of its own to be found by.
    for (const neighbour of neighboursOf([...new Set([...pool, ...more])], change))
      more.push(...(await usersOf(files, neighbour, 3)));
    if (more.some((document) => !pool.has(document))) ranking = await align(more);
  }
  const copies = (await copiesOf(files, ranking)).filter((document) => !pool.has(document));
  if (copies.length > 0) ranking = await align(copies);
  const [best] = ranking.list;
  if (best && memory) {
    const involved = [...ranking.list.slice(0, 8), ...neighboursOf([...pool], change)];
    memory.keepLead(query, { part: best.part, bits: best.bits, documents: involved.map(({ document }) => document) });
  }
  return ranking;
}
