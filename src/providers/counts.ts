/** Builds a `Usage` from the counts that an API reports. */

import { asCount } from '../common/json';
import type { Tokens } from '../common/units';

/** Token counts in one shape for every provider. */
export interface Usage {
  /** The whole prompt, reads and writes included. */
  input: Tokens;
  cacheRead: Tokens;
  cacheWrite: Tokens;
  /** Reasoning included. */
  output: Tokens;
  /** The part of `cacheWrite` bought with the longer lifetime. */
  longWrite?: Tokens;
  /** The response has no field for cache reads, so `cacheRead` is 0 for want of a figure. */
  readUnreported?: boolean;
}

export function isSameUsage(a: Usage, b: Usage): boolean {
  return a.input === b.input && a.cacheRead === b.cacheRead && a.cacheWrite === b.cacheWrite && a.output === b.output;
}

/** Aliases are one count, and some gateways leave one of them at zero. */
export function largest(...counts: unknown[]): number | undefined {
  let most: number | undefined;
  for (const value of counts) {
    const count = asCount(value);
    if (count !== undefined && (most === undefined || count > most)) most = count;
  }
  return most;
}

export function makeUsage(input: number, read: number | undefined, write = 0, output = 0, longWrite = 0): Usage {
  const usage: Usage = { input, cacheRead: read ?? 0, cacheWrite: write, output };
  if (longWrite > 0 && write > 0) usage.longWrite = Math.min(longWrite, write);
  if (read === undefined) usage.readUnreported = true;
  return usage;
}

/** For an input field that leaves out reads and writes. */
export function exclusiveUsage(field: unknown, read?: number, write = 0, output = 0, longWrite = 0): Usage | undefined {
  const uncached = asCount(field);
  return uncached === undefined ? undefined : makeUsage(uncached + (read ?? 0) + write, read, write, output, longWrite);
}

/** For an input field that includes reads and writes. */
export function inclusiveUsage(field: unknown, read?: number, write = 0, output = 0, longWrite = 0): Usage | undefined {
  const input = asCount(field);
  if (input === undefined) return undefined;
  // OpenRouter reports a Gemini cache that one call both made and used as a read and a write of the same tokens.
  const cached = read === write ? write : (read ?? 0) + write;
  // Parts that exceed the whole show that the field leaves them out, whatever its name.
  return cached > input
    ? exclusiveUsage(input, read, write, output, longWrite)
    : makeUsage(input, read, write, output, longWrite);
}
