import type { Block } from '../../providers/block';
import type { Usage } from '../../providers/call';
import type { Breakpoint, Prompt } from '../../providers/prompt';
import type { Rules } from '../../providers/rules';
import { SLOW_FIRST_BYTE_MS } from '../thresholds';
import type { Turn } from '../turn';
import type { Entry } from './entry';
import type { CacheModel, Forecast, Write } from './model';
import type { Scale } from './scale';

/** A request writes at no more breakpoints than this. */
const MOST_BREAKPOINTS = 4;

/** Claude's kind of cache. A request writes at its breakpoints, and looks a limited way back from each for an entry. */
export class BreakpointCache implements CacheModel {
  readonly caches = true;
  readonly usesBreakpoints = true;
  readonly needsBreakpoint: boolean = true;
  readonly promisesLifetime = true;
  readonly slowFirstByteMs = SLOW_FIRST_BYTE_MS.breakpoints;

  find(prompt: Prompt, entryAt: (position: number) => Entry | undefined): Entry | undefined {
    const { breakpoints, rules } = prompt;
    for (let i = breakpoints.length - 1; i >= 0; i--) {
      let position = breakpoints[i]?.end ?? 0;
      for (let tested = 1; position > 0; ) {
        const entry = entryAt(position);
        if (entry) return entry;
        if (tested >= rules.lookback) break;
        position--;
        if (!this.isOnePosition(prompt.blockAt(position - 1), prompt.blockAt(position), rules)) tested++;
      }
    }
    return undefined;
  }

  /** Whether the look-back counts two neighbouring blocks as one position. */
  protected isOnePosition(before: Block | undefined, after: Block | undefined, rules: Rules): boolean {
    const isToolUse = after?.kind === 'call' || after?.kind === 'result';
    return rules.joinsToolRuns === true && isToolUse && before?.kind === after?.kind;
  }

  writes(turn: Turn, prompt: Prompt, scale: Scale, hit: Entry | undefined): Write[] {
    const usage = turn.pass;
    if (usage && this.needsBreakpoint && usage.cacheRead + usage.cacheWrite === 0 && !usage.readUnreported) return [];
    // Usage that shows a write without breakpoints means that a gateway added one.
    const isAdded = prompt.breakpoints.length === 0 && (usage?.cacheWrite ?? 0) > 0;
    const ends: Breakpoint[] = isAdded
      ? [{ end: prompt.length, lifetime: 'short' }]
      : prompt.breakpoints.slice(-MOST_BREAKPOINTS);
    if (hit && !ends.some(({ end }) => end === hit.end)) ends.unshift({ end: hit.end, lifetime: 'short' });
    const most = this.mostHeld(usage);
    return ends.map(({ end, lifetime }) => ({
      end,
      lifetime,
      tokens: Math.min(most, scale.at(end)),
      exact: usage !== undefined && scale.isExact(end),
    }));
  }

  /** The most tokens that the cache can hold of a request with this usage. */
  protected mostHeld(_usage: Usage | undefined): number {
    return Infinity;
  }

  survives(idleMs: number, lifetimeMs: number): boolean {
    return idleMs <= lifetimeMs;
  }

  predict({ hit }: Forecast): number {
    return hit?.tokens ?? 0;
  }

  readable(tokens: number, rules: Rules): number {
    return tokens < rules.minimum ? 0 : tokens;
  }

  readBefore(prompt: Prompt, scale: Scale, block: number): number {
    return this.readable(scale.at(prompt.breakpoints.findLast(({ end }) => end <= block)?.end ?? 0), prompt.rules);
  }

  leftBy(usage: Usage, _rules: Rules): number {
    return usage.cacheRead + usage.cacheWrite;
  }

  written(prefix: number, read: number, rules: Rules): number {
    return Math.max(0, this.readable(prefix, rules) - read);
  }
}

/** The cache of GPT-5.6 and later. The last message is a breakpoint unasked, and the static part is always looked up. */
export class ImplicitBreakpointCache extends BreakpointCache {
  override readonly needsBreakpoint = false;

  override find(prompt: Prompt, entryAt: (position: number) => Entry | undefined): Entry | undefined {
    return super.find(prompt, entryAt) ?? entryAt(prompt.historyStart);
  }

  /** The look-back counts only the ends of messages that the model did not write. */
  protected override isOnePosition(before: Block | undefined, after: Block | undefined): boolean {
    return before?.role === 'assistant' || before?.role === after?.role;
  }

  /** A request that read something and reports no write has added nothing. */
  protected override mostHeld(usage: Usage | undefined): number {
    return usage?.cacheRead && !usage.cacheWrite ? usage.cacheRead : Infinity;
  }

  /** Many logs leave out this cache's writes. */
  override leftBy(usage: Usage, rules: Rules): number {
    return usage.cacheWrite === 0 ? this.readable(usage.input, rules) : super.leftBy(usage, rules);
  }
}
