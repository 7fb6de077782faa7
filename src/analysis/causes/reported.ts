import type { Cause } from '../../common/causes';
import type { Obstacle } from '../verdict';
import type { Suspect } from './miss';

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
export function reportedCause({ turn, read: ceiling }: Suspect): Obstacle | undefined {
  const { rare } = turn.facts;
  if (!rare) return undefined;
  const stated = (cause: Cause, name?: string): Obstacle => ({
    cause,
    ceiling,
    evidence: { variant: 'usage-only', name },
  });
  if (rare.compacted) return stated('compaction');
  const reason = reasons.get(rare.missReason ?? '');
  if (reason) return stated(...reason);
  if (rare.changedSetting) return stated('params-changed', rare.changedSetting);
  return rare.droppedInput ? { cause: 'history-edited', ceiling, evidence: { variant: 'server-dropped' } } : undefined;
}
