import type { Usage } from '../../providers/call';
import type { Breakpoint, Prompt } from '../../providers/prompt';
import type { Rules } from '../../providers/rules';
import type { Pair } from '../compare/pair';
import type { Turn } from '../turn';
import type { Entry } from './entry';
import type { Scale } from './scale';

/** A request whose read is to be predicted. The request's own response must play no part in that. */
export interface Forecast {
  turn: Turn;
  prompt: Prompt;
  hit: Entry | undefined;
  /** The request begins with all that its parent sent. */
  intact: boolean;
  /** Reads the parent's prompt again, which is slow. */
  pair: () => Pair | undefined;
}

/** An entry that a request leaves in the cache. */
export interface Write extends Breakpoint, Pick<Entry, 'tokens' | 'exact'> {}

/** How one kind of cache reads and writes. The figures of a particular model are in its `Rules`. */
export interface CacheModel {
  /** False where the model, or the endpoint, has no cache. */
  readonly caches: boolean;
  /** Entries end only at breakpoints. Otherwise the provider reads as far as the prefix matches. */
  readonly usesBreakpoints: boolean;
  /** Nothing is cached unless the request asks for it. */
  readonly needsBreakpoint: boolean;
  /** An entry lasts as long as the rules say. Otherwise the cache is best effort. */
  readonly promisesLifetime: boolean;
  readonly slowFirstByteMs: number;

  /** The entry that the provider finds for a prompt, given the readable entry at each position up to `last`. */
  find(prompt: Prompt, entryAt: (position: number) => Entry | undefined, last: number): Entry | undefined;
  /** The entries that a request writes or renews. */
  writes(turn: Turn, prompt: Prompt, scale: Scale, hit: Entry | undefined): Write[];
  /** Whether an entry is still there after this much idle time. */
  survives(idleMs: number, lifetimeMs: number, rules: Rules): boolean;
  predict(forecast: Forecast): number;

  /** What is read of a prefix of this many tokens, which the cache holds. */
  readable(tokens: number, rules: Rules): number;
  /** What is still read when a cached prompt changes in a block, this far into the prompt's weight. */
  readBefore(prompt: Prompt, scale: Scale, block: number, weight: number): number;
  /** What a request with this usage left for the next one to read. */
  leftBy(usage: Usage, rules: Rules): number;
  /** The tokens billed as a write, when a request caches a prefix of this length and reads a part of it. */
  written(prefix: number, read: number, rules: Rules): number;
}
