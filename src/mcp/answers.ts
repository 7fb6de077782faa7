/** The answers of the tools, as short plain text. The reports that they are made from must be masked. */

import * as outline from '../cli/outline';
import { localTime } from '../cli/choice';
import * as compared from '../cli/comparison-outline';
import { Failure } from '../cli/failure';
import { visibleLine } from '../common/visible';
import type { BlamedProblem, Comparison, Run } from '../engine/api';
import { requests } from '../wording/numbers';
import { cost, title } from '../wording/problems';
import { comparisonSentence, proportion, replayNote } from '../wording/runs';

const PAGE = 10;

export function problemList(report: outline.ShownReport, page: number): string {
  const { runs, runCount, comparison } = report;
  const only = runs.length === 1 && runCount > 1 ? runs[0] : undefined;
  const heading = [
    outline.headline(report).join(': '),
    only && `This is ${compared.runName(only)}, one of ${runCount} runs.`,
    ...outline.totalFacts(report).map((fact) => fact.join(': ')),
    comparison && `${compared.comparisonHeading(report)}: ${comparisonSentence(comparison)}`,
    outline.tally(report),
  ];
  const notes = [...outline.warnings(report), ...outline.remarks(report)].slice(0, PAGE);
  return page === 1
    ? lines([...heading, ...paged(report.problems, page, problemLine), ...notes])
    : lines(paged(report.problems, page, problemLine));
}

function problemLine(problem: BlamedProblem): string {
  const { id, source, behind } = problem;
  const place = source
    ? ` at ${outline.sourcePlace(source)} (${outline.sourceDoubt(source) ?? 'high confidence'})`
    : '';
  const price = behind === undefined ? [cost(problem), proportion(problem)] : [`hidden behind ${behind}`];
  return `- ${id} [${outline.standing(problem)}] ${title(problem)}${place}: ${price.filter(Boolean).join(' · ')}`;
}

export function comparisonAnswer(report: outline.ShownReport, page: number): string {
  const comparison = report.comparison as Comparison;
  const { afterRun } = comparison;
  return lines([
    `${compared.comparisonHeading(report)}: ${comparisonSentence(comparison)}`,
    ...compared.comparisonNotes(comparison),
    afterRun && replayNote(afterRun),
    ...paged(compared.changes(comparison), page, (change) => `- ${change.join(': ')}`),
    ...outline.warnings(report),
  ]);
}

export function runList(runs: Run[], page: number): string {
  const line = ({ id, time, commit, replayOf, requests: count }: Run) => {
    const facts = [
      time !== undefined && localTime(time),
      requests(count),
      commit && `commit ${commit.slice(0, 7)}`,
      replayOf && 'predicted',
    ];
    return `- ${id}: ${facts.filter(Boolean).join(', ')}`;
  };
  return lines(['Runs, newest first:', ...paged(runs.toReversed(), page, line)]);
}

function paged<T>(items: T[], page: number, line: (item: T) => string): string[] {
  const pages = Math.max(1, Math.ceil(items.length / PAGE));
  if (page > pages) throw new Failure(`There is no page ${page}. The last page is ${pages}.`);
  const shown = items.slice((page - 1) * PAGE, page * PAGE).map(line);
  return page < pages ? [...shown, `Page ${page} of ${pages}. Ask for page ${page + 1} to see more.`] : shown;
}

function lines(texts: (string | undefined)[]): string {
  return texts.flatMap((text) => (text ? [visibleLine(text)] : [])).join('\n');
}
