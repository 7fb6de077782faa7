import { inSteps } from '../cache/cache';
import { rewrites } from '../compare/changes';
import type { Miss } from './miss';

export interface Measure {
  /** The part of this prompt that was sent before, and so could have been read. */
  reusable: number;
  /** What would have been read had the history only grown. It is more where messages were dropped or shortened. */
  undisturbed: number;
}

/** What a well-built request would have read. */
export function measure(miss: Pick<Miss, 'turn' | 'parent' | 'prompt' | 'pair' | 'scale' | 'read'>): Measure {
  const { prompt, pair, scale, read } = miss;
  const { rules } = prompt;
  const readable = (tokens: number) =>
    rules.writes === 'anywhere' && tokens >= rules.minimum ? inSteps(tokens, rules) : tokens;
  const offered = offeredBy(miss);
  const weight = pair.reusableWeight();
  const resent = Math.min(offered, scale.atWeight(weight));
  const edit = pair.link.continues ? pair.changes.find(({ tier }) => tier === 'messages') : undefined;
  // A last block that is sent once and then left out, such as a reminder, disturbs nothing.
  const disturbs =
    edit &&
    (weight > prompt.weightAt(edit.position + 1) ||
      rewrites(edit) ||
      /compaction|truncated/.test(pair.describe(edit).cause));
  if (!disturbs) return { reusable: readable(resent), undisturbed: readable(resent) };
  return { reusable: readable(resent) > read ? readable(resent) : resent, undisturbed: readable(offered) };
}

/** The most that the parent could have left in the cache. */
function offeredBy({ turn, parent, prompt, pair }: Pick<Miss, 'turn' | 'parent' | 'prompt' | 'pair'>): number {
  const { earlier } = pair;
  const marks = prompt.rules.writes !== 'anywhere' && earlier.rules.writes !== 'anywhere';
  // A marker that trails the newest message is a choice, so long as it keeps up.
  if (!marks || !pair.markerAdvanced || (earlier.markedEnd === 0 && !turn.pass?.cacheWrite)) return parent.repeatable;
  const usage = parent.pass;
  return usage?.cacheWrite
    ? usage.cacheRead + usage.cacheWrite
    : Math.round((parent.size * earlier.weightAt(earlier.markedEnd)) / parent.weight);
}
