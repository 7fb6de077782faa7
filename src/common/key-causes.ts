import { type Cause, traits } from './causes';

/** Whether what changed is in the cache key beside the prompt. A diff shows it, though no text diverges. */
export function changesKey(
  finding: { cause: Cause; evidence: { before?: string; after?: string } } | undefined,
): boolean {
  if (!finding) return false;
  return traits[finding.cause].about === 'key' && finding.evidence.before !== finding.evidence.after;
}
