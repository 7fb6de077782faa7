import type { Cause } from '../../common/causes';
import type { Obstacle, Turn } from '../turn';

/** Anthropic's and OpenAI's own reasons for a miss, with the setting that each names. */
const reasons = new Map<string, [Cause, string?]>([
  ['model_changed', ['model-changed']],
  ['system_changed', ['system-changed']],
  ['tools_changed', ['tools-changed']],
  ['messages_changed', ['history-edited']],
  ['input_changed', ['history-edited']],
  ['context_compacted', ['compaction']],
  ['prompt_cache_key_changed', ['cache-key', 'prompt_cache_key']],
  ['service_tier_changed', ['params-changed', 'service_tier']],
  ['text_format_changed', ['params-changed', 'text.format']],
  ['reasoning_effort_changed', ['params-changed', 'reasoning.effort']],
  ['verbosity_changed', ['params-changed', 'text.verbosity']],
]);

/** A cause that the provider or the log states outright. */
export function reportedCause({ facts: { rare } }: Turn, ceiling: number): Obstacle | undefined {
  const stated: [Cause, string?] | undefined = rare?.compacted
    ? ['compaction']
    : (reasons.get(rare?.missReason ?? '') ??
      (rare?.changedSetting ? ['params-changed', rare.changedSetting] : undefined));
  if (!stated) return undefined;
  const [cause, name] = stated;
  return {
    cause,
    severity: cause === 'compaction' ? 'note' : 'fault',
    ceiling,
    evidence: { variant: 'usage-only', name },
  };
}
