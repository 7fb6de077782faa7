/** Sentences about findings and problems. They quote log text, so show them as plain text only. */

import { t } from '@vscode/l10n';
import type { Divergence, Finding, ModelNote, PrefixVariants, Problem } from '../engine/api';
import type { Cause } from '../common/causes';
import { visibleLine } from '../common/visible';
import { causeWords } from './causes';
import { duration, exact, money, percent, requests, tokens } from './numbers';

type Explained = Pick<Finding, 'cause' | 'evidence'>;

export function causeName(cause: Cause): string {
  return causeWords[cause].name();
}

/** "Clock in the system prompt". */
export function title({ cause, evidence }: Explained): string {
  return causeWords[cause].title?.(evidence) ?? causeName(cause);
}

/** What happened, quoting what changed. */
export function summary({ cause, evidence }: Explained): string {
  const sentence = causeWords[cause].summary(evidence);
  const { providerReason, variant } = evidence;
  return providerReason && variant !== 'usage-only'
    ? `${sentence} ${t('Provider’s reason: {0}.', visibleLine(providerReason))}`
    : sentence;
}

/** The first fix that applies. */
export function advice(problem: Explained & Pick<Problem, 'flaps' | 'longerLifetime'>): string {
  const { longerLifetime } = problem;
  if (longerLifetime) return lifetimeAdvice(longerLifetime);
  const fix = causeWords[problem.cause].advice(problem.evidence);
  return problem.flaps ? `${t('It flaps between values, so latch it.')} ${fix}` : fix;
}

function lifetimeAdvice({ lifetimeMs, savedUsd, pays }: NonNullable<Problem['longerLifetime']>): string {
  const lifetime = duration(lifetimeMs);
  if (!pays)
    return t('The {0} lifetime would not have paid for its dearer writes. Shorten the pauses if you can.', lifetime);
  return savedUsd === null
    ? t('Use the {0} lifetime: it would have paid for its dearer writes.', lifetime)
    : t('Use the {0} lifetime: it would have saved about {1}, after its dearer writes.', lifetime, money(savedUsd));
}

/** What a finding or a problem wasted. That may be unknown although the model has a price. */
export function waste({
  wastedUsd,
  evidence,
}: Pick<Problem, 'wastedUsd'> & Partial<Pick<Problem, 'evidence'>>): string {
  return evidence?.doubtful ? t('cost unknown') : money(wastedUsd);
}

/** "38 requests · 1.6M tokens · $7.70". */
export function cost(
  problem: Pick<Problem, 'requests' | 'lostTokens' | 'wastedUsd'> & Partial<Pick<Problem, 'predicted' | 'evidence'>>,
): string {
  const parts = [requests(problem.requests), t('{0} tokens', tokens(problem.lostTokens))];
  if (problem.wastedUsd !== 0) parts.push(waste(problem));
  return (problem.predicted ? [...parts, t('predicted')] : parts).join(' · ');
}

/** "Fixing this lifts the hit ratio from 12% to 93% and saves about $7.70." */
export function whatIf({ whatIf: replay }: Pick<Problem, 'whatIf'>): string | undefined {
  if (!replay) return undefined;
  const [before, after] = [percent(replay.hitRatioBefore), percent(replay.hitRatioAfter)];
  if (replay.savedUsd === null) return t('Fixing this lifts the hit ratio from {0} to {1}.', before, after);
  return before === after
    ? t('Fixing this saves about {0}.', money(replay.savedUsd))
    : t('Fixing this lifts the hit ratio from {0} to {1} and saves about {2}.', before, after, money(replay.savedUsd));
}

/** For a problem hidden behind another, given that other one. */
export function behind(first: Explained): string {
  return t('Hidden behind “{0}”: fix that, and this breaks next.', title(first));
}

export function stopped({ stoppedFor }: Pick<Problem, 'stoppedFor'>): string | undefined {
  return stoppedFor === undefined ? undefined : t('Not seen in the last {0}.', requests(stoppedFor));
}

/** "/system/0/text, byte 147". */
export function position({ path, byte }: Pick<Divergence, 'path' | 'byte'>): string {
  return byte === undefined ? visibleLine(path) : t('{0}, byte {1}', visibleLine(path), exact(byte));
}

export function variants(split: PrefixVariants): string {
  const found = t(
    '{0} conversations use {1} variants of one static prefix, which split at {2}.',
    exact(split.conversations),
    exact(split.variants),
    position(split),
  );
  const saving = split.savedUsd === null ? t('{0} tokens', tokens(split.savedTokens)) : money(split.savedUsd);
  const saves = split.counted
    ? t('Sharing one would save about {0}, which the problems already count.', saving)
    : t('Sharing one would save about {0}.', saving);
  return `${found} ${saves}`;
}

/** What is assumed or missing for a model, if anything. */
export function modelNote({ name, priced, assumed }: ModelNote): string | undefined {
  const model = visibleLine(name) || t('An unnamed model');
  if (priced)
    return assumed ? t('{0} is not in the cache rules, so those of its family are assumed.', model) : undefined;
  return assumed
    ? t('{0} has no known price, and the cache rules of its family are assumed.', model)
    : t('{0} has no known price.', model);
}
