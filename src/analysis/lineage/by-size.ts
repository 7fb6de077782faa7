import { leftInCache } from '../cache/cache';
import type { Turn } from '../turn';
import { isNamed, type KnownTurns } from './known-turns';

/** How many recent turns may be the parent of one that has neither a prompt nor a conversation id. */
const RECENT = 16;
/** A read within this share of what a turn left in the cache points to that turn. */
const MATCH_ERROR = 0.02;
/** How many times its parent's size a request may be: on the same model, and on another. */
const [MOST_GROWTH, MOST_GROWTH_ACROSS_MODELS] = [3, 1.25];

/** Whether a turn read what an earlier one left in the cache. */
export function readsWhatWasLeft(turn: Turn, earlier: Turn): boolean {
  const read = turn.pass?.cacheRead ?? 0;
  return read > 0 && Math.abs(leftInCache(earlier) - read) <= MATCH_ERROR * read;
}

/** Without ids or text, sizes are all there is: a conversation grows, and reads about what its last turn sent. */
export function parentBySize(known: KnownTurns, turn: Turn): Turn | undefined {
  let onSameModel: Turn | undefined;
  let onOtherModel: Turn | undefined;
  for (let index = turn.index - 1; index >= Math.max(0, turn.index - RECENT); index--) {
    const other = known.turns[index];
    if (!other?.pass || other.size > turn.size || isNamed(other) || !other.isInRunOf(turn) || !known.isTip(other))
      continue;
    if (readsWhatWasLeft(turn, other)) return other;
    if (other.facts.route.scope === turn.facts.route.scope) {
      if (turn.size <= MOST_GROWTH * other.size && other.size > (onSameModel?.size ?? 0)) onSameModel = other;
    } else if (turn.size <= MOST_GROWTH_ACROSS_MODELS * other.size && other.size > (onOtherModel?.size ?? 0))
      onOtherModel = other;
  }
  return onSameModel ?? onOtherModel;
}
