import type { Rules } from '../../providers/rules';
import { BreakpointCache, ImplicitBreakpointCache } from './breakpoint-cache';
import type { CacheModel } from './model';
import { NoCache, PrefixCache } from './prefix-cache';

const models: Record<Rules['writes'], CacheModel> = {
  breakpoints: new BreakpointCache(),
  'breakpoints-and-end': new ImplicitBreakpointCache(),
  anywhere: new PrefixCache(),
  never: new NoCache(),
};

/** The kind of cache that a model has at an endpoint. */
export function cacheModelOf(rules: Rules): CacheModel {
  return models[rules.writes];
}
