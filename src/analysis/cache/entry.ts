import type { Breakpoint } from '../../providers/prompt';
import type { Rules } from '../../providers/rules';
import { OVERTAKING_MS, USUAL_FIRST_BYTE_MS } from '../thresholds';
import type { Turn } from '../turn';

/** A prefix that a request left in the provider's cache. */
export interface Entry {
  /** Its length in blocks and in tokens. */
  readonly end: number;
  readonly tokens: number;
  /** `tokens` comes from reported usage. */
  readonly exact: boolean;
  readonly lifetimeMs: number;
  /** The request that made it, and the last one that wrote or read it. */
  readonly writer: Turn;
  readonly user: Turn;
}

/** A writer that read this share of its entry found the entry there already. */
const ALREADY_CACHED = 0.9;

/** The lifetime of what a turn writes at a breakpoint. */
export function lifetimeOf(lifetime: Breakpoint['lifetime'] | undefined, turn: Turn, rules: Rules): number {
  const usage = turn.pass;
  const long = lifetime === 'long' || (usage?.longWrite !== undefined && usage.longWrite === usage.cacheWrite);
  return (long && rules.longLifetimeMs) || rules.lifetimeMs;
}

/** Whether the entry's writer may not have begun to answer yet. It has answered if this request carries its reply. */
export function isPending(
  { writer, tokens }: Pick<Entry, 'writer' | 'tokens'>,
  turn: Turn,
  firstByteMs = USUAL_FIRST_BYTE_MS,
): boolean {
  const read = writer.pass?.cacheRead ?? writer.expectedRead ?? 0;
  return read < ALREADY_CACHED * tokens && overlaps(writer, turn, firstByteMs);
}

/**
 * Whether a request that started later reached the provider first, and made the entry that its writer read. Nothing
 * else in the log accounts for that read.
 */
export function wasOvertaken({ writer, tokens }: Pick<Entry, 'writer' | 'tokens'>, turn: Turn): boolean {
  return (writer.expectedRead ?? 0) < ALREADY_CACHED * tokens && overlaps(writer, turn, OVERTAKING_MS);
}

function overlaps(writer: Turn, turn: Turn, firstByteMs: number): boolean {
  if (writer.conversation === turn.conversation || writer.index > turn.index) return false;
  // A mocked client sends its requests within milliseconds, and none is concurrent. A replay has the recorded times.
  if (!writer.pass && writer.facts.rare?.replayed !== 'matched') return false;
  const gap = turn.since(writer);
  return gap !== undefined && gap < Math.min(firstByteMs, writer.facts.durationMs ?? Infinity);
}
