/** Finds the chunks of a file in prompts that were sent. */

import { Haystack } from '../align/haystack';
import { type Location, locate } from '../align/locate';
import type { Match } from '../align/walk';
import type { Document } from '../document';
import type { Pace } from '../../common/pace';
import { filesWith, scoreFiles } from '../files/search';
import { featuresOf, hasFeature } from '../files/words';
import { bitsOf, lastAtMost, type TextSpan } from '../text/flat';
import { holesOf, literalsOf, type Template, textOf } from '../text/template';
import type { PromptString } from '../types';
import type { Workspace } from '../workspace';
import { type Chunk, chunksOf } from './chunks';
import { promptsOf } from './prompt-flow';
import { PROMPT_FILE } from './prompts';
import { wordCount } from '../text/names';

/** A position in one of a prompt's strings. */
export interface Position<Text extends PromptString> {
  text: Text;
  index: number;
}

/** Sections are compared in pairs, up to this many. */
const MAX_RIVALS = 500;
const MAX_COPIES = 4;
/** The evidence that a template loses for each chunk that is not in the prompt. */
const MISSING_BITS = 12;

/** How well a whole template is found. */
interface Total {
  bits: number;
  exact: boolean;
}

/** A tool's result or a reply may quote any file, so only the program's own strings are searched. */
function isAuthored({ tier, role, path }: PromptString): boolean {
  if (tier !== 'messages') return true;
  return (
    !/^(?:assistant|model|tool|function)$/.test(role) &&
    !/\/content\/\d+\/content|\/(?:output|functionResponse|toolResult)\b/.test(path)
  );
}

/** One request's prompt, made ready for searching. */
export class Sample<Text extends PromptString = PromptString> {
  readonly haystack: Haystack;
  private readonly own: Text[];
  private readonly starts: number[] = [];

  constructor(
    readonly turn: number,
    readonly texts: Text[],
  ) {
    this.own = texts.filter(isAuthored);
    this.own.reduce((start, { text }) => (this.starts.push(start), start + text.length + 1), 0);
    this.haystack = new Haystack(this.own.map(({ text }) => text).join('\0'));
  }

  position(at: number): Position<Text> {
    const original = this.haystack.toOriginal(at);
    const i = lastAtMost(this.starts, original);
    return { text: this.own[i]!, index: original - this.starts[i]! };
  }
}

/** A range of source, and where its text is in a prompt. */
export interface SeenSection<Text extends PromptString> extends TextSpan {
  sample: Sample<Text>;
  matches: Match[];
}

interface FoundChunk<Text extends PromptString> extends SeenSection<Text>, Location {
  chunk: Chunk;
  sure: boolean;
}

/** The chunks of a document that are in these prompts, in source order. Earlier samples are preferred. */
export async function seenIn<Text extends PromptString>(
  workspace: Workspace,
  document: Document,
  samples: Sample<Text>[],
  splitAt: number[],
): Promise<SeenSection<Text>[]> {
  const totals = new Map<Template, Total>();
  const found = await foundIn(workspace.pace, document, samples, splitAt, totals);
  const inexact = found.filter(({ chunk }) => !totals.get(chunk.template)!.exact);
  const rivals = [...found];
  for (const other of await nearCopiesOf(workspace, document, inexact)) {
    rivals.push(
      ...(await foundIn(workspace.pace, other, [...new Set(inexact.map(({ sample }) => sample))], [], totals)),
    );
  }
  const unrivalled =
    rivals.length > MAX_RIVALS
      ? found
      : found.filter((one) => !isCopy(one, inexact.includes(one) ? rivals : found, totals));
  const isCredible = unrivalled.some(({ sure }) => sure) || PROMPT_FILE.test(document.file);
  const prompts = isCredible ? undefined : await promptsOf(document);
  const credible = unrivalled.filter(({ chunk }) => !prompts || prompts.has(chunk.template));
  const mayQuote = credible.length > 0 && (document.role !== 'main' || isMostlyAbsent(document, credible));
  const kept: SeenSection<Text>[] = [];
  for (const one of credible)
    if (!mayQuote || !(await hasBetterPlace(workspace, document, one.matches))) kept.push(one);
  return kept.sort((a, b) => a.start - b.start);
}

async function foundIn<Text extends PromptString>(
  pace: Pace,
  document: Document,
  samples: Sample<Text>[],
  splitAt: number[],
  totals: Map<Template, Total>,
): Promise<FoundChunk<Text>[]> {
  const found: FoundChunk<Text>[] = [];
  const cursors = new Map<Sample<Text>, number>();
  for (const template of samples.length > 0 ? document.outline.templates : []) {
    await pace.yieldIfDue();
    const total = { bits: 0, exact: true };
    totals.set(template, total);
    for (const chunk of chunksOf(document, template, splitAt)) {
      const text = textOf(chunk.parts);
      if (!/\p{L}.*[\s:]|\s\p{L}|[\u3040-\u9fff]{2}/u.test(text)) continue;
      let best: { sample: Sample<Text>; location: Location } | undefined;
      for (const sample of samples) {
        const location = locate(chunk.parts, sample.haystack, cursors.get(sample));
        if (location && location.share >= 0.5 && location.bits > (best?.location.bits ?? 0))
          best = { sample, location };
        if (best && best.location.share > 0.99) break;
      }
      const verdict = best && judge(document, chunk, best.location, best.sample.haystack);
      const isDue = literalsOf(chunk.parts).some(({ branch }) => branch === 0);
      total.bits += best && verdict ? best.location.bits : isDue ? -MISSING_BITS : 0;
      total.exact &&= best && verdict ? best.location.share === 1 : !isDue;
      if (!best || !verdict) continue;
      const { sample, location } = best;
      const last = location.matches.at(-1)!;
      if (verdict === 'sure') cursors.set(sample, last.at + last.length);
      found.push({ ...location, start: chunk.start, end: chunk.end, chunk, sample, sure: verdict === 'sure' });
    }
  }
  return found;
}

/** The other files of the program that hold most of some text that was found. */
async function nearCopiesOf(workspace: Workspace, document: Document, found: Location[]): Promise<Document[]> {
  if (found.length === 0) return [];
  const lines = found
    .flatMap(({ matches }) => matches.flatMap((match) => matchedBy(match).split('\n')))
    .map((line) => line.replace(/^\w+|\w+$/g, ''))
    .filter((line) => bitsOf(line) >= 50);
  const phrases = lines.filter((_, i) => i % Math.ceil(lines.length / 24) === 0);
  const holders = [...scoreFiles(await workspace.snapshot(), phrases)]
    .filter(([{ path, role }]) => path !== document.path && role === 'main')
    .sort((a, b) => b[1] - a[1])
    .filter(([, score], i, all) => i < MAX_COPIES && score >= all[0]![1] / 2);
  const documents = await Promise.all(holders.map(([{ path }]) => workspace.document(path)));
  return documents.filter((other) => other !== undefined);
}

/** Copies may be cut into chunks at different points, so a whole template counts for more than a chunk. */
function isCopy<Text extends PromptString>(
  one: FoundChunk<Text>,
  rivals: FoundChunk<Text>[],
  totals: Map<Template, Total>,
): boolean {
  const weight = ({ chunk }: FoundChunk<Text>) => {
    const { bits, exact } = totals.get(chunk.template)!;
    return bits + (exact ? MISSING_BITS : 0);
  };
  const explainsMore = (a: FoundChunk<Text>, b: FoundChunk<Text>) =>
    a.share > b.share - 0.1 && weight(a) > weight(b) + 8;
  const beats = (a: FoundChunk<Text>, b: FoundChunk<Text>) =>
    explainsMore(a, b) || (a.bits > b.bits + 8 && !explainsMore(b, a));
  return rivals.some((other) => beats(other, one) && isRival(one, other));
}

function matchedBy({ literal, index, length }: Match): string {
  return literal.text.slice(index, index + length);
}

/** Whether another place claims most of the same stretch of the prompt. */
function isRival<Text extends PromptString>(one: SeenSection<Text>, other: SeenSection<Text>): boolean {
  if (one.sample !== other.sample) return false;
  const shared = (a: Match, b: Match) => Math.max(0, Math.min(a.at + a.length, b.at + b.length) - Math.max(a.at, b.at));
  const lost = one.matches.reduce((sum, a) => other.matches.reduce((more, b) => more + shared(a, b), sum), 0);
  return lost > lengthOf(one.matches) / 2;
}

function lengthOf(matches: Match[]): number {
  return matches.reduce((sum, { length }) => sum + length, 0);
}

/** A few words may be in a prompt by chance. They count as `likely` only if they fill a whole line of the prompt. */
function judge(
  document: Document,
  chunk: Chunk,
  { bits, matches, share }: Location,
  { text }: Haystack,
): 'sure' | 'likely' | undefined {
  const [first, last] = [matches[0], matches.at(-1)];
  if (!first || !last) return undefined;
  // An agent that reads this very file has its code in the prompt too.
  const offset = first.literal.offsets[first.index]!;
  const code = document.text.slice(Math.max(0, offset - 12), offset).trimStart();
  if (document.language.family === 'code' && /\S.*["'`]/.test(code) && text.slice(0, first.at).endsWith(code))
    return undefined;
  const isEdge = (character: string | undefined) => character === undefined || character === '\n' || character === '\0';
  const solid = chunk.parts.filter(({ kind }) => kind !== 'space');
  const fills =
    (isEdge(text[first.at - 1]) || solid[0]!.kind === 'hole') &&
    (isEdge(text[last.at + last.length]) || solid.at(-1)!.kind === 'hole');
  if (bits >= (fills && share > 0.9 ? 50 : 110)) return 'sure';
  return fills && share === 1 && bits >= 16 && (holesOf(chunk.parts).length > 0 || wordCount(textOf(chunk.parts)) >= 2)
    ? 'likely'
    : undefined;
}

function isMostlyAbsent(document: Document, seen: { matches: Match[] }[]): boolean {
  const { templates } = document.outline;
  const size = literalsOf(templates[0]?.parts ?? []).reduce((sum, { text }) => sum + text.length, 0);
  return templates[0]?.whole === true && lengthOf(seen.flatMap(({ matches }) => matches)) < size / 2;
}

/** Whether a likelier file has this text too. The match is loose, as a quotation has values in place of holes. */
async function hasBetterPlace(workspace: Workspace, document: Document, matches: Match[]): Promise<boolean> {
  const snapshot = await workspace.snapshot();
  const texts = matches.map(matchedBy);
  const features = texts.flatMap((text) => featuresOf(text));
  const phrases = texts
    .flatMap((text) => text.match(/(?:[\u3040-\u9fff]|[\p{Ll}\p{Lu}]+\P{L}*){1,5}/gu) ?? [])
    .sort((a, b) => b.length - a.length);
  const isProgram = document.role === 'example' || document.role === 'copy';
  return phrases
    .slice(0, 12)
    .flatMap((phrase) => filesWith(snapshot, phrase))
    .filter(({ path, role }) => path !== document.path && (role === 'main' || (role === 'example' && !isProgram)))
    .some(
      ({ signature }) =>
        features.filter((feature) => hasFeature(signature, feature)).length >=
        features.length * (isProgram ? 0.7 : 0.3),
    );
}
