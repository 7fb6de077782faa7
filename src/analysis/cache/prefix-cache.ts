import type { Usage } from '../../providers/call';
import type { Prompt } from '../../providers/prompt';
import type { Rules } from '../../providers/rules';
import { SLOW_FIRST_BYTE_MS } from '../thresholds';
import type { Turn } from '../turn';
import { type Entry, isPending } from './entry';
import type { CacheModel, Forecast, Write } from './model';
import type { Scale } from './scale';
import { bringsUserTurn } from './thinking';

/** A best-effort cache often keeps an entry for this many times the lifetime in its rules. */
const OUTLASTS = 2;

/** An automatic cache, as most providers and all self-hosted servers have. It reads a matching prefix, in steps. */
export class PrefixCache implements CacheModel {
  readonly caches: boolean = true;
  readonly usesBreakpoints = false;
  readonly needsBreakpoint = false;
  readonly promisesLifetime = false;
  readonly slowFirstByteMs = SLOW_FIRST_BYTE_MS.prefix;

  find(_prompt: Prompt, entryAt: (position: number) => Entry | undefined, last: number): Entry | undefined {
    for (let position = last; position > 0; position--) {
      const entry = entryAt(position);
      if (entry) return entry;
    }
    return undefined;
  }

  /** Every prefix is cached. Only those that later requests usually share are kept: the static part, and the whole. */
  writes(turn: Turn, prompt: Prompt, scale: Scale, hit: Entry | undefined): Write[] {
    const { historyStart, length, rules, breakpoints } = prompt;
    const lifetime = breakpoints.at(-1)?.lifetime ?? 'short';
    const isBilled = turn.pass !== undefined;
    const partedFromParent = turn.diverges || (turn.parent !== undefined && !turn.continues);
    const ends = historyStart > 0 && (!rules.wholeUnits || partedFromParent) ? [historyStart] : [];
    if (hit && hit.end !== ends[0]) ends.push(hit.end);
    const writes = ends
      .filter((end) => end < length)
      .map((end) => ({ end, lifetime, tokens: scale.at(end), exact: isBilled && scale.isExact(end) }));
    writes.push({ end: length, lifetime, tokens: turn.repeatable, exact: isBilled });
    return writes;
  }

  survives(idleMs: number, lifetimeMs: number, rules: Rules): boolean {
    return idleMs <= Math.min(OUTLASTS * lifetimeMs, Math.max(lifetimeMs, rules.maxLifetimeMs));
  }

  predict(forecast: Forecast): number {
    const { turn, prompt, hit, intact } = forecast;
    const { rules } = prompt;
    const { parent } = turn;
    // The coarser step that was observed starts at an unknown offset, so it is only of use after a billed request.
    const step = (parent?.pass && rules.usualStep) || rules.step;
    const whole = hit ? inSteps(hit.tokens, step, rules, hit.user.pass?.cacheRead) : 0;
    const isWarm =
      parent !== undefined &&
      this.survives(turn.since(parent) ?? 0, parent.lifetimeMs, rules) &&
      (turn.continues || !isPending({ writer: parent, tokens: parent.size }, turn));
    if (!isWarm) return whole;
    if (!intact) return Math.max(whole, inSteps(sharedWithParent(forecast, parent, whole + step), step, rules));
    if (!turn.continues || parent.shape.scope !== turn.shape.scope) return whole;

    const added = turn.shape.weight - parent.shape.weight;
    if (added < (rules.uncachedTail ?? 0)) return inSteps(parent.repeatable - (rules.uncachedTail ?? 0), step, rules);
    const read = Math.max(whole, inSteps(withCachedReply(prompt, parent), rules.step, rules));
    return added > 0 ? read : Math.max(0, read - (rules.recomputes ?? 0));
  }

  readable(tokens: number, rules: Rules): number {
    return inSteps(tokens, rules.step, rules);
  }

  readBefore(prompt: Prompt, scale: Scale, _block: number, weight: number): number {
    return this.readable(scale.atWeight(weight), prompt.rules);
  }

  leftBy(usage: Usage, rules: Rules): number {
    return this.readable(usage.input, rules);
  }

  written(): number {
    return 0;
  }
}

/** A model or an endpoint that caches nothing. */
export class NoCache extends PrefixCache {
  override readonly caches = false;

  override writes(): Write[] {
    return [];
  }

  override predict(): number {
    return 0;
  }

  override readable(): number {
    return 0;
  }
}

/** Some caches start their steps at an offset that they do not publish. An earlier read of the prefix shows it. */
function inSteps(tokens: number, step: number, rules: Rules, earlierRead = 0): number {
  if (tokens < rules.minimum) return 0;
  const anchor = earlierRead <= tokens ? earlierRead : 0;
  return anchor + Math.floor((tokens - anchor) / step) * step;
}

/** The tokens up to a change in the middle of what the parent sent, or 0 where they cannot exceed `least`. */
function sharedWithParent({ turn, prompt, hit, pair }: Forecast, parent: Turn, least: number): number {
  const { rules, length, historyStart } = prompt;
  const unmatched = prompt.weightAt(length) - prompt.weightAt(hit?.end ?? 0);
  if (rules.wholeUnits || parent.size <= least || unmatched <= rules.step) return 0;
  const compared = pair();
  const isSameScope = parent.shape.scope === turn.shape.scope;
  if (!compared || (!isSameScope && compared.earlier.keyAt(1) !== prompt.keyAt(1))) return 0;
  const weight = Math.min(compared.sharedWeight, isSameScope ? Infinity : prompt.weightAt(historyStart));
  return Math.round((parent.size * weight) / parent.shape.weight);
}

/** The parent's tokens and its reply's, if the reply was cached as it was generated and comes back whole. Otherwise 0. */
function withCachedReply(prompt: Prompt, parent: Turn): number {
  const { rules } = prompt;
  const replyAt = prompt.historyStart + parent.shape.historyBlocks;
  const reply = prompt.blockAt(replyAt);
  // A vendor's reply starts with hidden text, which only comes back with the thinking.
  const comesBack = rules.selfHosted ? reply?.role === 'assistant' : reply?.kind === 'thinking';
  if (!rules.cachesReply || !comesBack || (rules.dropsThinking && bringsUserTurn(prompt, replyAt))) return 0;
  return parent.repeatable + (parent.facts.usage?.output ?? 0);
}
