import type { Rules } from '../../providers/rules';
import { isPending } from '../cache/cache';
import { fallsShort, type Obstacle } from '../turn';
import type { Check } from './miss';

/** An expiry is the user's to fix only where a longer lifetime could have bridged the pause. */
export function expiry(gapMs: number | undefined, lifetimeMs: number, rules: Rules, ceiling = 0): Obstacle | undefined {
  if (gapMs === undefined || gapMs <= lifetimeMs) return undefined;
  const bridged = gapMs <= (rules.longLifetimeMs ?? 0);
  return {
    cause: 'ttl-expired',
    severity: bridged ? 'fault' : 'note',
    ceiling,
    evidence: { gapMs, lifetimeMs, variant: rules.writes === 'anywhere' ? 'best-effort' : undefined },
  };
}

export const expired: Check = ({ turn, parent, prompt, longest: entry, read, matters }) => {
  // If the prefix has changed too, there is no entry on it, and the parent's own would have been the one to read.
  const { user, lifetimeMs } =
    entry && !matters(entry.tokens) ? entry : { user: parent, lifetimeMs: parent.lifetimeMs };
  const obstacle = expiry(turn.since(user.facts.time), lifetimeMs, prompt.rules, read);
  return obstacle ? [obstacle] : [];
};

/** How long a cold request may take to its first byte, given that the one after it has in fact missed. */
const SLOW_FIRST_BYTE_MS = { marked: 10_000, automatic: 2_500 };

export const startedCold: Check = ({ turn, parent, prompt, pair, longest, read, ideal }) => {
  // If the prefix has changed too, the parent would have been the writer.
  const entry = longest ?? (pair.divergences.length > 0 ? { writer: parent, tokens: ideal } : undefined);
  const window = SLOW_FIRST_BYTE_MS[prompt.rules.writes === 'anywhere' ? 'automatic' : 'marked'];
  if (!entry || !fallsShort(read, entry.tokens) || !isPending(entry, turn, window)) return [];
  return [
    {
      cause: 'concurrent-cold',
      severity: 'fault',
      ceiling: read,
      evidence: { gapMs: turn.since(entry.writer.facts.time) },
    },
  ];
};
