import type { Document } from '../document';
import type { TextSpan } from '../text/flat';
import { literalsOf, textOf } from '../text/template';
import { type Chunk, chunksOf } from './chunks';
import { promptsOf } from './prompt-flow';
import { wordCount } from '../text/names';

/** A section that is known from the source alone. */
export interface Unseen extends TextSpan {
  text: string;
  /** How many of the sections that come next are the rest of the same prompt. */
  following: number;
  chunk: Chunk;
}

const MIN_WORDS = 3;

/** The recognisable prompts of a file, in source order. */
export async function unseenIn(document: Document): Promise<Unseen[]> {
  const prompts = await promptsOf(document);
  const found: Unseen[] = [];
  for (const template of document.outline.templates) {
    const isNested = found.length > 0 && document.lineAt(template.start) <= document.lineAt(found.at(-1)!.end);
    if (isNested || wordCount(textOf(template.parts).slice(0, 2000)) < MIN_WORDS || !prompts.has(template)) continue;
    const chunks = chunksOf(document, template);
    found.push(
      ...chunks.map((chunk, i) => ({
        start: chunk.start,
        end: chunk.end,
        text: textOf(chunk.parts),
        following: chunks.length - 1 - i,
        chunk,
      })),
    );
  }
  return found;
}

/** The text of a section from a source offset on. */
export function textFrom({ chunk }: Unseen, offset: number): string {
  return literalsOf(chunk.parts)
    .filter(({ offsets }) => offsets.at(-1)! >= offset)
    .map(({ text, offsets }) => text.slice(offsets.findIndex((one) => one >= offset)))
    .join(' ');
}
