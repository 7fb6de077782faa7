import { weightOf } from '../../providers/block';
import { leftInCache } from '../cache/cache';
import { cacheModelOf } from '../cache/models';
import { repeatedTrailingWeight } from '../compare/overlap';
import type { Measure, Prompts, Suspect } from './miss';

/** Whether an endpoint that needs breakpoints has never been seen to cache. */
export function neverHits({ turn, model, endpoint }: Suspect): boolean {
  return model.needsBreakpoint && !endpoint.hasCached && !turn.pass?.cacheRead && !turn.pass?.cacheWrite;
}

export function measureUsage(suspect: Suspect): Measure {
  const { turn, parent } = suspect;
  const left = (neverHits(suspect) ? parent.size : leftInCache(parent)) - unreadTail(suspect);
  return { ideal: Math.min(left, turn.size), undisturbed: left, moved: 0, retold: 0, neverCached: 0, trimmed: 0 };
}

export function measurePrompts(suspect: Suspect & Prompts): Measure {
  const { turn, parent, prompt, pair, known, scale, read, model, rules, changedReply } = suspect;
  const inTokens = (weight: number) => Math.round((weight * turn.size) / scale.totalWeight);
  const neverCached = inTokens(repeatedTrailingWeight(pair.earlier, prompt));
  const retold = inTokens(pair.retoldWeight(() => known.texts.reply(parent)));
  const moved = inTokens(pair.movedWeight) + retold;
  const offered = changedReply ? scale.at(changedReply.end) : offeredBy(suspect);
  // An agent tool writes a subagent's first message itself, around a task that is meant to differ.
  const isSubagentStart = !pair.link.continues && turn.facts.rare?.side === true;
  const keptWeight = Math.min(pair.reusableWeight(), isSubagentStart ? prompt.weightAt(prompt.historyStart) : Infinity);
  const kept = changedReply ? offered : Math.min(offered, scale.atWeight(keptWeight));
  const resent = kept + moved + neverCached;
  // Under the model's minimum the count stays as it is, so that the finding can say how short the prefix was.
  const readable = (tokens: number) => model.readable(tokens, rules) || tokens;

  const edit = pair.link.continues ? pair.historyChange : undefined;
  // A last block that is sent once and then left out, such as a reminder, disturbs nothing.
  const disturbs =
    edit !== undefined &&
    (keptWeight > prompt.weightAt(edit.position + 1) || pair.dropsExchanges(edit) || pair.rewrites(edit));
  const ideal = !disturbs || readable(resent) > read ? readable(resent) : resent;
  const undisturbed = disturbs ? readable(Math.max(offered + neverCached, resent)) : ideal;
  return {
    ideal,
    undisturbed,
    moved,
    retold,
    neverCached,
    trimmed: disturbs ? Math.max(0, offered - kept - moved) : 0,
  };
}

/** The most that the parent could have left in the cache. */
function offeredBy(suspect: Suspect & Prompts): number {
  const { turn, parent, model, pair } = suspect;
  const { earlier } = pair;
  const inTokens = (weight: number) => Math.round((parent.size * weight) / parent.shape.weight);
  // A breakpoint that trails the newest message is a choice, so long as it keeps up.
  const trails =
    model.usesBreakpoints &&
    cacheModelOf(earlier.rules).usesBreakpoints &&
    turn.shape.breakpointDepth > parent.shape.breakpointDepth &&
    (earlier.lastBreakpoint > 0 || Boolean(turn.pass?.cacheWrite));
  if (!trails) return parent.repeatable - inTokens(weightOf(earlier.parts.trailing ?? [])) - unreadTail(suspect);
  return parent.pass?.cacheWrite ? leftInCache(parent) : inTokens(earlier.weightAt(earlier.lastBreakpoint));
}

/** Some caches leave the end of the parent unread when a request adds little to it. */
function unreadTail({ turn, parent, rules: { uncachedTail = 0 } }: Suspect): number {
  return turn.continues && turn.size - parent.size < uncachedTail ? uncachedTail : 0;
}
