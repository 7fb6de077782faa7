/** Many gateways report one count of writes. The request's breakpoints show how much of it had the longer lifetime. */

import { asArray, asObject, type JsonObject } from '../common/json';
import type { Api } from './apis';
import { breakpointIn } from './block';
import type { Usage } from './call';
import { firstPresent } from './field-path';
import { HOUR } from './models';
import type { Rules } from './rules';

/** The share of a request's write that has the longer lifetime, from 0 to 1. `isCold` is whether it read nothing. */
export function longWriteShare(body: JsonObject, api: Api, { longLifetimeMs }: Rules, isCold: boolean): number {
  if (!longLifetimeMs) return 0;
  const longTtl = `${longLifetimeMs / HOUR}h`;
  const defaultTtl = asObject(body.prompt_cache_options)?.ttl;
  const lists = [api.tools, api.system, api.history].map((paths) => firstPresent(body, paths)?.value);
  // Longer lifetimes must come first, so if the last breakpoint has one, all have.
  const lastTtl = ttlIn(body, defaultTtl) ?? ttlIn(lists, defaultTtl) ?? defaultTtl;
  if (lastTtl === longTtl) return 1;
  // A request that read anything has most likely read all that has the longer lifetime.
  if (!isCold || lastTtl === undefined) return 0;
  const elements = ([] as unknown[]).concat(...lists, { cache_control: body.cache_control });
  const lastLong = elements.findLastIndex((element) => ttlIn(element, defaultTtl) === longTtl);
  if (lastLong < 0) return 0;
  const last = elements.findLastIndex((element) => ttlIn(element, defaultTtl) !== undefined);
  const sizeUpTo = (index: number) => JSON.stringify(elements.slice(0, index + 1)).length;
  return sizeUpTo(lastLong) / sizeUpTo(Math.max(last, lastLong));
}

/** The lifetime that the last breakpoint in a list, a message or a part names. */
function ttlIn(element: unknown, defaultTtl: unknown): unknown {
  const holder = asObject(element);
  const breakpoint = holder && breakpointIn(holder);
  if (breakpoint) return breakpoint.ttl ?? defaultTtl ?? 'default';
  const parts = asArray(holder ? holder.content : element);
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
