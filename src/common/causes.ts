/** Why a request read less than it could have, and what each layer needs to know of a cause. See docs/causes.md. */

export interface Traits {
  /** What went wrong: the prompt's text, the cache key beside it, the layout of the request, its time, or the provider. */
  about: 'text' | 'key' | 'layout' | 'time' | 'provider';
  /** What is at fault in the user's code: the line that wrote the changed text, code that moved text, or no line. */
  culprit?: 'writer' | 'mover' | 'none';
  /** The changed value is new on each request by its nature, as a clock or a random id is. */
  volatile?: true;
  /** It can only happen to the history of a running conversation. */
  needsHistory?: true;
  /** The changed value may return to an earlier one, and then the advice is to choose it once. */
  mayFlap?: true;
  /** It also keeps the request from writing to the cache. */
  preventsWrites?: true;
  /**
   * The order in which a request's obstacles strike. With nothing cached at all, or in another cache, no change of the
   * text is the first obstacle. A visible change comes before a matter of timing.
   */
  strikes: 'before-all' | 'before-text' | 'in-place' | 'last';
}

const table = {
  'volatile-time': { about: 'text', strikes: 'in-place', culprit: 'writer', volatile: true },
  'volatile-id': { about: 'text', strikes: 'in-place', culprit: 'writer', volatile: true },
  'system-changed': { about: 'text', strikes: 'in-place', culprit: 'writer', mayFlap: true },
  'tools-reordered': { about: 'text', strikes: 'in-place', culprit: 'mover' },
  'tools-changed': { about: 'text', strikes: 'in-place', mayFlap: true },
  'key-order': { about: 'text', strikes: 'in-place' },
  whitespace: { about: 'text', strikes: 'in-place' },
  'history-edited': { about: 'text', strikes: 'in-place', needsHistory: true },
  'history-truncated': { about: 'text', strikes: 'in-place', culprit: 'mover', needsHistory: true },
  compaction: { about: 'text', strikes: 'in-place', culprit: 'none', needsHistory: true },
  'model-changed': { about: 'key', strikes: 'before-text', mayFlap: true },
  'params-changed': { about: 'key', strikes: 'in-place', mayFlap: true },
  'headers-changed': { about: 'key', strikes: 'in-place', mayFlap: true },
  'cache-key': { about: 'key', strikes: 'in-place' },
  'ttl-expired': { about: 'time', strikes: 'last', culprit: 'none' },
  'concurrent-cold': { about: 'time', strikes: 'last', culprit: 'none' },
  'below-minimum': { about: 'layout', strikes: 'before-all', preventsWrites: true },
  'no-breakpoint': { about: 'layout', strikes: 'before-all', preventsWrites: true },
  'breakpoint-misplaced': { about: 'layout', strikes: 'in-place' },
  'lookback-exceeded': { about: 'layout', strikes: 'in-place' },
  'never-cached': { about: 'layout', strikes: 'last', preventsWrites: true },
  'cache-ignored': { about: 'provider', strikes: 'last', culprit: 'none', preventsWrites: true },
  'upstream-changed': { about: 'key', strikes: 'before-text', mayFlap: true },
  'server-side': { about: 'provider', strikes: 'last', culprit: 'none' },
  unknown: { about: 'provider', strikes: 'last', culprit: 'none' },
} satisfies Record<string, Traits>;

export type Cause = keyof typeof table;

export const traits: Record<Cause, Traits> = table;

export const causes = Object.keys(table) as Cause[];

/** A fault is a miss whose fix pays. Any other miss is a note. */
export type Severity = 'fault' | 'note';
