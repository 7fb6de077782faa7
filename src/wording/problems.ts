/** Sentences about findings and problems. They quote log text, so show them as plain text only. */

import { t } from '@vscode/l10n';
import type { Design, Divergence, Finding, Guess, ModelNote, NoteReason, PrefixVariants, Problem } from '../engine/api';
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

const guessWords: Record<Guess, () => string> = {
  family: () => t('This model is not in the cache rules, so the rules of its family are assumed.'),
  lifetime: () => t('The cache lifetime is not known, so it is assumed.'),
  minimum: () => t('The minimum length for caching is not known, so it is assumed.'),
  step: () => t('The steps in which this model caches are not known, so they are assumed.'),
  order: () => t('The order of the tools and the system prompt in the cache is assumed.'),
  key: () => t('It is assumed that this change caused the miss, because nothing else explains it.'),
  parent: () => t('This is doubtful: the log has no conversation ids, so the earlier request was chosen by its size.'),
  overlap: () => t('This is doubtful: the log has no durations, so the overlap is a guess.'),
  template: () => t('This is doubtful: many chat templates drop earlier thinking themselves, at each user turn.'),
  counts: () => t('This is doubtful: the endpoint may use its cache and not report that.'),
};

/** What happened, quoting what changed, and then each guess that the finding rests on. */
export function summary({ cause, evidence }: Explained): string {
  const { providerReason, variant, assumed = [] } = evidence;
  return [
    variant === 'between-runs' && t('Two runs of the same code sent different prompts.'),
    causeWords[cause].summary(evidence),
    providerReason && variant !== 'usage-only' && t('Provider’s reason: {0}.', visibleLine(providerReason)),
    ...(variant === 'unreported' ? [] : assumed).map((guess) => guessWords[guess]()),
  ]
    .filter(Boolean)
    .join(' ');
}

const designWords: Record<Design, () => string> = {
  handoff: () => t('The conversation was handed to another agent.'),
  fallback: () => t('The request went to another model or endpoint after an error, or came back from there.'),
  summary: () => t('A summary keeps the history short.'),
  'bulk-trim': () => t('A large part of the history was removed at once, which is the cheapest way to shorten it.'),
  tenants: () => t('The salt keeps each tenant’s cache apart from the others.'),
  'key-per-conversation': () => t('Each conversation or user has its own cache key.'),
  deploy: () => t('A new version of the prompt starts with a cold cache.'),
};

const isDesign = (reason: NoteReason | undefined): reason is Design => reason !== undefined && reason in designWords;

type Advised = Explained & Partial<Pick<Problem, 'flaps' | 'longerLifetime' | 'noteReason' | 'keepingAdds' | 'whatIf'>>;

/** What to do or, for a note, why nothing needs doing. */
export function advice(problem: Advised): string {
  const { cause, evidence, longerLifetime, noteReason, keepingAdds } = problem;
  if (isDesign(noteReason))
    return `${designWords[noteReason]()} ${t('This happens once and by design, so you do not need to change anything.')}`;
  if (longerLifetime) return lifetimeAdvice(longerLifetime);
  if (noteReason === 'fix-costs-more') return costlyFixAdvice(keepingAdds);
  const fix =
    problem.whatIf?.fix === 'breakpoint'
      ? t('Put a breakpoint before the message that changes later, so that the history before it is still read.')
      : problem.whatIf?.fix === 'trim-in-bulk'
        ? t('Let the prompt grow to about twice its size, and then remove the old text in one step.')
        : causeWords[cause].advice(evidence);
  if (noteReason === 'small') return `${t('The loss is small, so a fix is optional.')} ${fix}`;
  if (noteReason === 'recorded-times') return `${recordedTimes()} ${fix}`;
  return problem.flaps ? `${t('The value switches back and forth. Choose one value and keep it.')} ${fix}` : fix;
}

export function recordedTimes(): string {
  return t('A replay keeps the recorded times, so only a real run can confirm this problem or a fix of it.');
}

function costlyFixAdvice(keepingAdds: number | undefined): string {
  return keepingAdds === undefined
    ? t('A fix would cost more than it saves, so you do not need to change anything.')
    : t(
        'This trimming pays. Keeping the text would raise the hit ratio, but it would add about {0} to the cost of the input.',
        percent(keepingAdds),
      );
}

function lifetimeAdvice({ lifetimeMs, savedUsd, pays }: NonNullable<Problem['longerLifetime']>): string {
  const lifetime = duration(lifetimeMs);
  if (!pays)
    return t(
      'The {0} lifetime would not save money here, because its writes cost more. Make the pauses shorter if you can.',
      lifetime,
    );
  return savedUsd === null
    ? t('Use the {0} lifetime. Its writes cost more, but it would save more than that.', lifetime)
    : t('Use the {0} lifetime. Its writes cost more, but it would still save about {1}.', lifetime, money(savedUsd));
}

/** What a finding or a problem wasted. That may be unknown although the model has a price. */
export function waste({
  wastedUsd,
  evidence,
}: Pick<Problem, 'wastedUsd'> & Partial<Pick<Problem, 'evidence'>>): string {
  return evidence?.doubtful ? t('cost unknown') : money(wastedUsd);
}

/** "38 requests · 1.6M tokens · $7.70". A self-hosted server's loss is in time, where the server reports that. */
export function cost(
  problem: Pick<Problem, 'requests' | 'lostTokens' | 'wastedUsd'> &
    Partial<Pick<Problem, 'predicted' | 'evidence' | 'lostMs'>>,
): string {
  const { lostTokens, lostMs, wastedUsd, evidence } = problem;
  const isSelfHosted = evidence?.server !== undefined && !evidence.doubtful;
  const parts = [requests(problem.requests)];
  if (evidence?.variant !== 'unreported')
    parts.push(isSelfHosted ? t('{0} tokens computed again', tokens(lostTokens)) : t('{0} tokens', tokens(lostTokens)));
  if (lostMs !== undefined) parts.push(duration(lostMs));
  if (wastedUsd !== 0 && !(isSelfHosted && wastedUsd === null)) parts.push(waste(problem));
  return (problem.predicted && !evidence?.doubtful ? [...parts, t('predicted')] : parts).join(' · ');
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
  return t('“{0}” breaks the cache first. When you have fixed that, this problem will break it.', title(first));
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
export function modelNote({ name, priced, assumed, selfHosted, missing }: ModelNote): string | undefined {
  const model = visibleLine(name) || t('An unnamed model');
  if (selfHosted)
    return priced
      ? undefined
      : t('{0} is self-hosted, so it has no price. Its losses are given in tokens and time.', model);
  const price =
    missing && missing.field !== 'input'
      ? t('{0} has no known “{1}” price. You can add it to your own prices.', visibleLine(missing.name), missing.field)
      : t('{0} has no known price. You can add one to your own prices.', visibleLine(missing?.name ?? '') || model);
  const rules = t('{0} is not in the cache rules, so the rules of its family are assumed.', model);
  return [(!priced || missing) && price, assumed && rules].filter(Boolean).join(' ') || undefined;
}
