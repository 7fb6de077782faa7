import { leftInCache } from '../causes/usage-only';
import type { Turn } from '../turn';
import type { KnownTurns } from './known-turns';

/** How many recent turns may be the parent of one that has neither a prompt nor a conversation id. */
const RECENT = 16;

/** Without ids or text, sizes are all there is: a conversation grows, and reads about what its last turn sent. */
export function parentBySize(known: KnownTurns, turn: Turn): Turn | undefined {
  const read = turn.pass?.cacheRead ?? 0;
  let best: Turn | undefined;
  let nearest = Infinity;
  for (let index = turn.index - 1; index >= Math.max(0, turn.index - RECENT); index--) {
    const other = known.turns[index];
    if (!other?.pass || other.facts.conversation !== undefined || !known.isTip(other)) continue;
    if (read > 0 && Math.abs(leftInCache(other) - read) <= 0.02 * read && other.size <= turn.size) return other;
    const growth = turn.size / other.size;
    const sameModel = other.facts.route.scope === turn.facts.route.scope;
    const distance = growth + (sameModel ? 0 : 0.5);
    if (growth >= 1 && growth <= (sameModel ? 3 : 1.25) && distance < nearest) [best, nearest] = [other, distance];
  }
  return best;
}
