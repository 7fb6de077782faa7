/** A longer run has a better hit ratio by itself, so two runs are compared on the requests that both have. */

import { add, usageOrPrediction } from '../../analysis/ledger/money';
import type { Turn } from '../../analysis/turn';
import { append } from '../../common/maps';
import type { Summary } from '../summary';
import type { LikeTotals, ReportTotals, Step } from './types';

type InConversation = Pick<Step, 'conversation'>;

/** Cuts each conversation to the length of its counterpart. */
export function commonRequests<A extends InConversation, B extends InConversation>(
  before: readonly A[],
  after: readonly B[],
): [A[], B[]] {
  const [earlier, later] = [conversationsIn(before), conversationsIn(after)];
  if (earlier.length === later.length || lengthsMatch(earlier, later))
    return [cutTo(earlier, later), cutTo(later, earlier)];
  // A fix can split or join what the analysis takes for conversations. Then only the order of the requests is common.
  return [before.slice(0, after.length), after.slice(0, before.length)];
}

function conversationsIn<T extends InConversation>(requests: readonly T[]): T[][] {
  const conversations = new Map<number, T[]>();
  for (const request of requests) append(conversations, request.conversation, request);
  return [...conversations.values()];
}

/** Whether most conversations of the shorter run are as long as their counterparts. */
function lengthsMatch(earlier: unknown[][], later: unknown[][]): boolean {
  const equal = earlier.filter((turns, at) => turns.length === later[at]?.length).length;
  return 2 * equal > Math.min(earlier.length, later.length);
}

function cutTo<T>(own: T[][], other: unknown[][]): T[] {
  return own.flatMap((turns, at) => turns.slice(0, other[at]?.length ?? 0));
}

export function stepOf(turn: Turn, { ledger, money }: Summary): Step {
  const usage = usageOrPrediction(turn);
  const finding = ledger.finding(turn);
  return {
    conversation: turn.conversation,
    input: usage.input,
    cacheRead: usage.readUnreported ? null : usage.cacheRead,
    cacheWrite: usage.cacheWrite,
    costUsd: money.bill(turn, usage)?.total ?? null,
    wastedUsd: ledger.waste(turn),
    scaled: turn.shape.sizedLike && true,
    problem: finding?.problem,
    lostTokens: finding?.lostTokens,
  };
}

/** The totals of a part of a saved report. They are predicted if those of the `whole` are. */
export function totalsOfSteps(steps: Step[], whole: ReportTotals): LikeTotals {
  const sum = (of: (step: Step) => number | null | undefined) =>
    steps.reduce<number | null>((total, step) => add(total, of(step) ?? null), null);
  const knownInput = sum(({ input, cacheRead }) => (cacheRead === null ? null : input));
  const cacheRead = sum((step) => step.cacheRead) ?? 0;
  const figures = {
    input: sum((step) => step.input) ?? 0,
    cacheRead,
    cacheWrite: sum((step) => step.cacheWrite) ?? 0,
    hitRatio: knownInput ? cacheRead / knownInput : null,
    costUsd: sum((step) => step.costUsd),
    wastedUsd: sum((step) => step.wastedUsd),
  };
  const lostTokens = sum((step) => step.lostTokens) ?? 0;
  if (!whole.predicted) return { ...figures, lostTokens, requests: steps.length, requestsWithoutUsage: 0 };
  const unbilled = { input: 0, cacheRead: 0, cacheWrite: 0, hitRatio: null, costUsd: null, wastedUsd: null };
  return { ...unbilled, lostTokens, requests: 0, requestsWithoutUsage: steps.length, predicted: figures };
}
