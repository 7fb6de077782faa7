/** Many gateways report one count of writes. The request's breakpoints show how much of it had the longer lifetime. */

import { asArray, asObject, type JsonObject } from '../common/json';
import type { Api } from './apis';
import type { Usage } from './call';
import { firstPresent } from './field-path';
import { HOUR } from './models';
import type { Rules } from './rules';

/** The share of a cold request's write that has the longer lifetime, from 0 to 1. */
export function longWriteShare(body: JsonObject, api: Api, { longLifetimeMs }: Rules, isCold: boolean): number {
  if (!longLifetimeMs) return 0;
  const longTtl = `${longLifetimeMs / HOUR}h`;
  const defaultTtl = asObject(body.prompt_cache_options)?.ttl;
  const elements = [api.tools, api.system, api.history].flatMap((paths) => firstPresent(body, paths)?.value ?? []);
  // Longer lifetimes must come first, so the last breakpoint of each kind is all that matters.
  const ttls = [...elements, body].map((element) => ttlIn(element, defaultTtl));
  const [lastLong, last] = [ttls.lastIndexOf(longTtl), ttls.findLastIndex((ttl) => ttl !== undefined)];
  if (lastLong < 0) return last < 0 && defaultTtl === longTtl ? 1 : 0;
  if (lastLong === last) return 1;
  // A request that read anything has most likely read all that has the longer lifetime.
  if (!isCold) return 0;
  const sizeUpTo = (index: number) => JSON.stringify(elements.slice(0, index + 1)).length;
  return sizeUpTo(lastLong) / sizeUpTo(last);
}

/** The lifetime that an element's last breakpoint names. */
function ttlIn(element: unknown, defaultTtl: unknown): unknown {
  const holder = asObject(element);
  const breakpoint = asObject(holder?.cache_control ?? holder?.prompt_cache_breakpoint ?? holder?.cachePoint);
  if (breakpoint) return breakpoint.ttl ?? defaultTtl ?? 'default';
  const parts = asArray(holder?.content);
  for (let i = parts.length - 1; i >= 0; i--) {
    const ttl = ttlIn(parts[i], defaultTtl);
    if (ttl !== undefined) return ttl;
  }
  return undefined;
}

export function withLongWrites(usage: Usage, share: number): Usage {
  const longWrite = Math.round(usage.cacheWrite * share);
  return longWrite > 0 && !usage.longWrite ? { ...usage, longWrite } : usage;
}
