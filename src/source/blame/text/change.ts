import { Haystack } from '../../align/haystack';
import type { BlameQuery, PromptString } from '../../types';
import type { Inquiry } from '../inquiry';

/** How much of each string, on each side of the divergence, is aligned. */
export const WINDOW = 24_000;

export const NUMBER = /\b[\da-f]{4,}\b|\d+/g;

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
export function changeIn(inquiry: Inquiry): TextChange {
  const { before = '', after = '', index = 0 } = inquiry.query;
  const moved = inquiry.observe(({ query }) => movedSide(query));
  if (moved === 'neither') return changeOf(before, after, index);
  return moved === 'after'
    ? changeOf(before, after.slice(0, index), index)
    : changeOf(before.slice(0, index), after, index);
}

function movedSide(query: BlameQuery): 'before' | 'after' | 'neither' {
  const { before = '', after = '', index = 0 } = query;
  if (index >= 200) return 'neither';
  const has = (texts: PromptString[], wanted: string) =>
    texts.some(({ text, path }) => text === wanted && path !== query.path);
  const [afterMoved, beforeMoved] = [has(query.earlierTexts, after), has(query.texts, before)];
  return afterMoved === beforeMoved ? 'neither' : afterMoved ? 'after' : 'before';
}
