import { Haystack } from '../../align/haystack';
import type { BlameQuery, PromptString } from '../../types';

/** How much of each string, on each side of the divergence, is aligned. */
export const WINDOW = 24_000;

/** One request's text around the divergence. */
export interface RequestSide {
  haystack: Haystack;
  /** The divergence, in the flat text. */
  at: number;
}

/** Two strings that are the same up to a point. */
export interface TextChange {
  after: RequestSide;
  before: RequestSide;
}

function sideOf(text: string, index: number): RequestSide {
  const start = Math.max(0, index - WINDOW);
  const haystack = new Haystack(text.slice(start, index + WINDOW));
  return { haystack, at: haystack.toFlat(Math.min(index, text.length) - start) };
}

export function changeOf(before: string, after: string, index: number): TextChange {
  return { before: sideOf(before, index), after: sideOf(after, index) };
}

/** Where a block came or went, the other string has only moved into its place, and is left out. */
export function changeIn(query: BlameQuery): TextChange {
  const { before = '', after = '', index = 0 } = query;
  const has = (texts: PromptString[], wanted: string) =>
    index < 200 && texts.some(({ text, path }) => text === wanted && path !== query.path);
  const [afterMoved, beforeMoved] = [has(query.earlierTexts, after), has(query.texts, before)];
  if (afterMoved === beforeMoved) return changeOf(before, after, index);
  return afterMoved ? changeOf(before, after.slice(0, index), index) : changeOf(before.slice(0, index), after, index);
}
