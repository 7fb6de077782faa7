/** Finds the chunks of a file in prompts that were sent. */

import { type Haystack, haystackOf } from '../align/haystack';
import { type Location, locate } from '../align/locate';
import type { Match } from '../align/walk';
import type { Document } from '../document';
import { pace } from '../files/pace';
import { isDecoy } from '../files/roles';
import { filesWith } from '../files/search';
import { lastAtMost, type Span } from '../text/flat';
import { holesOf, literalsOf, textOf } from '../text/template';
import type { PromptText } from '../types';
import type { Workspace } from '../workspace';
import { type Chunk, chunksOf } from './chunks';
import { promptsOf, wordCount } from './prompts';

/** A position in one of a prompt's strings. */
export interface Position<Text extends PromptText> {
  text: Text;
  index: number;
}

/** What tools and the model said may quote any file, so it does not count as that file's doing. */
function isAuthored({ tier, role, path }: PromptText): boolean {
  if (tier !== 'messages') return true;
  return (
    !/^(?:assistant|model|tool|function)$/.test(role) &&
    !/\/content\/\d+\/content|\/(?:output|functionResponse|toolResult)\b/.test(path)
  );
}

/** One request's prompt, made ready for searching. */
export class Sample<Text extends PromptText = PromptText> {
  readonly haystack: Haystack;
  private readonly own: Text[];
  private readonly starts: number[] = [];

  constructor(
    readonly turn: number,
    readonly texts: Text[],
  ) {
    this.own = texts.filter(isAuthored);
    this.own.reduce((start, { text }) => (this.starts.push(start), start + text.length + 1), 0);
    this.haystack = haystackOf(this.own.map(({ text }) => text).join('\0'));
  }

  position(at: number): Position<Text> {
    const original = this.haystack.toOriginal(at);
    const i = lastAtMost(this.starts, original);
    return { text: this.own[i]!, index: original - this.starts[i]! };
  }
}

/** A range of source, and where its text is in a prompt. */
export interface Seen<Text extends PromptText> extends Span {
  sample: Sample<Text>;
  matches: Match[];
}

/** The chunks of a document that are in these prompts, in source order. Earlier samples are preferred. */
export async function seenIn<Text extends PromptText>(
  workspace: Workspace,
  document: Document,
  samples: Sample<Text>[],
  splitAt: number[],
): Promise<Seen<Text>[]> {
  const found: (Seen<Text> & { chunk: Chunk; sure: boolean })[] = [];
  const cursors = new Map<Sample<Text>, number>();
  for (const template of samples.length > 0 ? document.outline.templates : []) {
    await pace();
    for (const chunk of chunksOf(document, template, splitAt)) {
      const text = textOf(chunk.parts);
      if (!/\p{L}.*[\s:]|\s\p{L}|[\u3040-\u9fff]{2}/u.test(text)) continue;
      let best: { sample: Sample<Text>; location: Location } | undefined;
      for (const sample of samples) {
        const location = locate(chunk.parts, sample.haystack, cursors.get(sample));
        if (location && location.share >= 0.5 && location.bits > (best?.location.bits ?? 0))
          best = { sample, location };
        if (best && best.location.share > 0.9) break;
      }
      const verdict = best && judge(document, chunk, best.location, best.sample.haystack);
      if (!best || !verdict) continue;
      const { matches } = best.location;
      if (verdict === 'sure') cursors.set(best.sample, matches.at(-1)!.at + matches.at(-1)!.length);
      found.push({ start: chunk.start, end: chunk.end, chunk, sample: best.sample, matches, sure: verdict === 'sure' });
    }
  }
  const credible = found.some(({ sure }) => sure)
    ? found
    : found.filter(({ chunk }) => promptsOf(document).useOf(chunk.template));
  const mayQuote =
    credible.length > 0 && (isDecoy(document.role) || document.role === 'copy' || isMostlyAbsent(document, credible));
  const kept: Seen<Text>[] = [];
  for (const one of credible)
    if (!mayQuote || !(await hasBetterPlace(workspace, document, one.matches))) kept.push(one);
  return kept.sort((a, b) => a.start - b.start);
}

/** A few words may be in a prompt by chance. They are `likely` its source if they are a whole line of it. */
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
  return (
    templates[0]?.whole === true &&
    seen.flatMap(({ matches }) => matches).reduce((sum, { length }) => sum + length, 0) < size / 2
  );
}

/** Whether a file that is more likely to be in use has most of this text too. */
async function hasBetterPlace(workspace: Workspace, document: Document, matches: Match[]): Promise<boolean> {
  const snapshot = await workspace.snapshot();
  const phrases = matches
    .flatMap(
      ({ literal, index, length }) =>
        literal.text.slice(index, index + length).match(/(?:[\u3040-\u9fff]|\p{L}+[^\p{L}\n]*){3,5}/gu) ?? [],
    )
    .slice(0, 60);
  const elsewhere = phrases.filter((phrase) =>
    filesWith(snapshot, phrase).some(
      ({ path, role }) => path !== document.path && (role === 'main' || role === 'example'),
    ),
  );
  return elsewhere.length >= phrases.length * 0.4;
}
