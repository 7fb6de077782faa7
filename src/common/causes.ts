/** Why a request read less than it could have. docs/causes.md describes each. */
export const causes = [
  'volatile-time',
  'volatile-id',
  'system-changed',
  'tools-reordered',
  'tools-changed',
  'key-order',
  'whitespace',
  'history-edited',
  'history-truncated',
  'compaction',
  'model-changed',
  'params-changed',
  'headers-changed',
  'cache-key',
  'ttl-expired',
  'concurrent-cold',
  'below-minimum',
  'no-breakpoint',
  'breakpoint-misplaced',
  'lookback-exceeded',
  'cache-ignored',
  'upstream-changed',
  'server-side',
  'unknown',
] as const;

export type Cause = (typeof causes)[number];

/** A fault is the user's to fix; a note is not. */
export type Severity = 'fault' | 'note';
