/** What the terminal, Markdown and MCP say of two runs, as plain text. */

import { isOpenFault, shownTotals } from '../common/reported';
import type { BlamedProblem, Comparison, Run } from '../engine/api';
import { isOffline, isSameProgram } from '../engine/reports/runs';
import { exact, money, percent, tokens } from '../wording/numbers';
import { title } from '../wording/problems';
import { doubt, likeForLikeNote } from '../wording/runs';
import { localTime } from './choice';
import { type ShownReport, sourcePlace } from './outline';

/** "run 3fa9c1d2 (2026-12-01 09:30, commit 1a2b3c4)". */
export function runName({ id, recorded, time, commit }: Run): string {
  const details = [time !== undefined && localTime(time), commit && `commit ${commit.slice(0, 7)}`]
    .filter(Boolean)
    .join(', ');
  if (!recorded) return details ? `the log of ${details}` : 'the earlier log';
  return `run ${id}${details && ` (${details})`}`;
}

export function comparisonHeading({ comparison, againstBaseline }: ShownReport): string {
  const run = comparison?.beforeRun;
  return `Compared with ${run ? runName(run) : againstBaseline ? 'the baseline' : 'the earlier requests'}`;
}

/** A heading row, then the figures before and after. */
export function comparisonRows(comparison: Comparison): string[][] {
  const { before, after } = comparison.likeForLike ?? comparison;
  const { inputCostUsd } = comparison;
  const sides = [before, after];
  const dollars = (label: string, amounts: (number | null)[]) =>
    amounts.includes(null) ? [] : [[label, ...amounts.map(money)]];
  const costs = inputCostUsd
    ? dollars('input cost', [inputCostUsd.before, inputCostUsd.after])
    : dollars('cost', [before.costUsd, after.costUsd]);
  const lost = inputCostUsd ? [] : [['lost tokens', ...sides.map((side) => tokens(side.lostTokens))]];
  return [
    ['', before.predicted ? 'before (predicted)' : 'before', after.predicted ? 'after (predicted)' : 'after'],
    ['requests', ...sides.map((side) => exact(side.requests + side.requestsWithoutUsage))],
    ['hit ratio', ...sides.map((side) => percent(shownTotals(side).hitRatio))],
    ...costs,
    ...(costs.length > 0
      ? dollars(
          'wasted',
          sides.map((side) => shownTotals(side).wastedUsd),
        )
      : lost),
  ];
}

export type ProblemChange = 'fixed' | 'new' | 'worse' | 'remains' | 'accepted' | 'not seen';

/** What became of each fault. Notes are left out. */
export function changes({ fixed, introduced, remaining, unconfirmed }: Comparison): [ProblemChange, string][] {
  const line = (change: ProblemChange, problem: BlamedProblem, more?: string): [ProblemChange, string][] => {
    if (problem.severity === 'note') return [];
    const place = problem.source ? ` at ${sourcePlace(problem.source)}` : '';
    const stays = change !== 'fixed' && change !== 'not seen' && !isOpenFault(problem);
    return [[stays ? 'accepted' : change, `${title(problem)}${place} (${problem.id})${more ? `. ${more}` : ''}`]];
  };
  return [
    ...fixed.flatMap((problem) => line('fixed', problem)),
    ...introduced.flatMap((problem) => line('new', problem)),
    ...remaining.flatMap((problem) => line(problem.worse ? 'worse' : 'remains', problem)),
    ...unconfirmed.flatMap((problem) => line('not seen', problem, doubt(problem))),
  ];
}

/** Why the figures of a comparison may not be what they seem. */
export function comparisonNotes(comparison: Comparison): string[] {
  const { before, after, likeForLike } = comparison;
  const [was, is] = [before, after].map((side) => side.requests + side.requestsWithoutUsage);
  const unequal =
    was !== is && !likeForLike && 'The runs differ in length, so compare the hit ratios and not the costs.';
  const [first, second] = [comparison.beforeRun?.command, comparison.afterRun?.command];
  const unrelated =
    first && second && !isSameProgram(first, second) && 'The two runs seem to be of different programs.';
  const { beforeRun, afterRun } = comparison;
  const otherPath =
    beforeRun &&
    afterRun &&
    isOffline(beforeRun) !== isOffline(afterRun) &&
    'One run had only stand-in replies and may have taken another path, so compare the problems and not the figures.';
  return [likeForLikeNote(comparison), unequal, unrelated, otherPath].filter((note) => typeof note === 'string');
}
