import type { PartOrigin } from '../../align/constants';
import { shareOf, type Trail } from '../../align/walk';
import { bitsOf } from '../../text/flat';

/** The length of the pieces by which a literal is looked for. */
export const SEED = 10;

/** A hole or a point in a literal that may have written the divergence. */
export interface Candidate extends PartOrigin {
  /** For a literal: the point in it. */
  index?: number;
  /**
   * What happened there. A `value` changed; the literal was `edited`, and matches one request or, if `stale`, neither;
   * or it is `whole` in one request and absent from the other.
   */
  change: 'value' | 'edited' | 'stale' | 'whole';
  side: 'after' | 'before';
  bits: number;
  /** Like `bits`, but of the first few words on each side only, and the less the further off they are. */
  local: number;
  /** The text next to it matches as it stands. */
  clean: boolean;
  /** The share of its template's text, as far as it was compared, that is in the prompt. */
  share: number;
  /** Text with words in it was matched, not just punctuation. */
  worded: boolean;
  /** How far the nearest matched text is, on each side of the divergence. */
  left?: number;
  right?: number;
  /** How far its matched text reaches on each side. */
  spread: [left: number, right: number];
  /** How far its value may reach on each side. */
  reach: [left: number, right: number];
  /** It has text on one side only, and that is on another line; or its value runs over other text of its template. */
  loose: boolean;
}

export interface Ranked extends Candidate {
  score: number;
  /** The best place that explains the text around this one's whole output. */
  outer?: Ranked;
}

/** What two walks away from a point of the prompt have to show. */
export function evidenceOf(
  left: Trail,
  right: Trail,
  at: number,
): Pick<Candidate, 'share' | 'local' | 'worded' | 'spread'> {
  return {
    share: shareOf(left, right),
    local: localOf(left, at) + localOf(right, at),
    worded: hasWords(left, right),
    spread: spreadOf(left, right, at),
  };
}

function hasWords(...trails: Trail[]): boolean {
  return trails.some(({ matches }) =>
    matches.some(({ literal, index, length }) =>
      /\p{L}{2}|[\u4e00-\u9fff]/u.test(literal.text.slice(index, index + length)),
    ),
  );
}

function localOf({ matches }: Trail, from: number): number {
  let [local, counted, matched] = [0, 0, 0];
  for (const { literal, index, at, length } of matches) {
    const unexplained = (at >= from ? at - from : from - at - length) - matched;
    const bits = Math.min(100 - counted, bitsOf(literal.text, index, index + Math.min(length, 40)));
    local += bits / (1 + unexplained / 40);
    matched += length;
    if ((counted += bits) >= 100) break;
  }
  return local;
}

function spreadOf(left: Trail, right: Trail, at: number): Candidate['spread'] {
  const [first, last] = [left.matches.at(-1), right.matches.at(-1)];
  return [first ? at - first.at : 0, last ? last.at + last.length - at : 0];
}
