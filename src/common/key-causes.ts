import type { Cause } from './causes';

const keyCauses: Cause[] = ['model-changed', 'params-changed', 'headers-changed', 'cache-key', 'upstream-changed'];

/** Whether what changed is in the cache key beside the prompt. A diff shows it, though no text diverges. */
export function changesKey(
  finding: { cause: Cause; evidence: { before?: string; after?: string } } | undefined,
): boolean {
  return (
    finding !== undefined && keyCauses.includes(finding.cause) && finding.evidence.before !== finding.evidence.after
  );
}
