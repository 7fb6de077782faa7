import { Haystack } from '../align/haystack';

/** How much of each string, on each side of the divergence, is aligned. */
export const WINDOW = 24_000;

/** One request's text around the divergence. */
export interface Side {
  haystack: Haystack;
  /** The divergence, in the flat text. */
  at: number;
}

/** Two strings that are the same up to a point. */
export interface Change {
  after: Side;
  before: Side;
}

function sideOf(text: string, index: number): Side {
  const start = Math.max(0, index - WINDOW);
  const haystack = new Haystack(text.slice(start, index + WINDOW));
  return { haystack, at: haystack.toFlat(Math.min(index, text.length) - start) };
}

export function changeOf(before: string, after: string, index: number): Change {
  return { before: sideOf(before, index), after: sideOf(after, index) };
}
