import { isOpenFault } from '../common/reported';
import { visible, visibleLine } from '../common/visible';
import type { BlamedProblem, Comparison, Evidence, Fix } from '../engine/api';
import { title } from '../wording/problems';
import { comparisonSentence, replayNote } from '../wording/runs';
import { fixLead } from '../wording/sources';
import * as compared from './comparison-outline';
import { checkMessage } from './gate';
import * as outline from './outline';

/** The report to paste in an issue or a pull request. */
export function markdownReport(report: outline.ShownReport, top: number): string {
  const { gate, comparison, problems } = report;
  const bars = report.trend(60).map(outline.bar).join('');
  const totals = outline.totalFacts(report).map(([label, text], at) => fact([label, at ? text : `${text} ${bars}`]));
  const verdicts = gate?.checks.map((check) =>
    fact([check.passed ? 'gate passed' : 'gate failed', checkMessage(check)]),
  );
  return outline.joined([
    ['## Prompt cache report'],
    [`${plain(outline.headline(report).join(': '))}. ${outline.tally(report)}`],
    [...totals, ...(verdicts ?? [])],
    ...(comparison
      ? [[`### ${plain(compared.comparisonHeading(report))}`], ...comparisonParagraphs(comparison, top)]
      : []),
    ...sections(problems, report, top),
    table(outline.conversationRows(report), 2),
    table(outline.requestRows(report), 3),
    bullets([...outline.warnings(report), ...outline.remarks(report), outline.runsShown(report)]),
  ]);
}

/** What changed between two runs, for a pull request or a job's summary. */
export function markdownComparison(report: outline.ShownReport, top: number): string {
  const comparison = report.comparison as Comparison;
  return outline.joined([
    ['## Prompt cache comparison'],
    ...comparisonParagraphs(comparison, top),
    ...sections(report.problems.filter(isOpenFault), report, top),
    bullets([
      `${compared.comparisonHeading(report)}.`,
      comparison.afterRun && replayNote(comparison.afterRun),
      ...outline.warnings(report),
    ]),
  ]);
}

function bullets(texts: (string | undefined)[]): string[] {
  return texts.flatMap((text) => (text ? [`- ${plain(text)}`] : []));
}

function comparisonParagraphs(comparison: Comparison, top: number): string[][] {
  const changes = compared.changes(comparison);
  return [
    [`**${plain(comparisonSentence(comparison))}**`],
    table(compared.comparisonRows(comparison), 1),
    compared.comparisonNotes(comparison).map(plain),
    [...changes.slice(0, top).map(fact), ...(changes.length > top ? [`- And ${changes.length - top} more.`] : [])],
  ];
}

function sections(problems: BlamedProblem[], report: outline.ShownReport, top: number): string[][] {
  const factsOf = outline.problemFacts(report);
  const shown = problems.slice(0, top).flatMap((problem) => {
    const { source, fix } = problem;
    const doubt = source && outline.sourceDoubt(source);
    const place =
      source &&
      `- **source:** ${code(outline.sourcePlace(source))}${doubt ? ` (${doubt})` : ''}: ${code(source.preview)}`;
    return [
      [`### ${plain(title(problem))} (${outline.standing(problem)}, ${code(problem.id)})`],
      change(problem.evidence),
      [...(place ? [place] : []), ...factsOf(problem).map(fact)],
      ...(fix && !problem.accepted ? [[plain(fixLead(fix))], codeBlock(fix)] : []),
    ];
  });
  return problems.length > top ? [...shown, [`And ${problems.length - top} more, each cheaper than these.`]] : shown;
}

export function codeBlock({ code: text, language }: Fix): string[] {
  const fence = '`'.repeat(Math.max(3, longestTicks(text) + 1));
  return [fence + language, visible(text), fence];
}

function change({ lead = '', before = '', after = '', trail = '' }: Evidence): string[] {
  if (before === after || (!lead && !trail)) return [];
  // Each quoted line starts with a sign and holds no line break, so none can close the fence.
  return ['```diff', `- ${visibleLine(lead + before + trail)}`, `+ ${visibleLine(lead + after + trail)}`, '```'];
}

function fact([label, text]: outline.Fact): string {
  return `- **${label}:** ${plain(text)}`;
}

function table([heading, ...rows]: string[][], left: number): string[] {
  if (!heading) return [];
  // Renderers disagree on how to escape a bar inside code.
  const line = (cells: string[]) => `| ${cells.map((cell) => plain(cell.replaceAll('|', '¦'))).join(' | ')} |`;
  return [line(heading), `|${heading.map((_, at) => (at < left ? ' --- |' : ' ---: |')).join('')}`, ...rows.map(line)];
}

/** Markup, and what GitHub turns into a link, a mention, an emoji or a formula in spite of backslashes. */
const active = /[\\`*_[\]<>&~@#]|:\/|:[\w+-]+:|www\.|\$(?!\d)|GH-\d/i;

/** Text that renders as itself: each quotation becomes a code span, as does any other word that could mean more. */
export function plain(text: string): string {
  return visibleLine(text).replace(/“([^”]+)”|\S+/g, (word, quoted?: string) => {
    if (quoted) return `“${code(quoted)}”`;
    // A name that the wording has put in code already.
    if (/^`[\w.]+`[.,]?$/.test(word)) return word;
    return active.test(word) ? code(word) : word;
  });
}

function code(text: string): string {
  const longest = longestTicks(text);
  const [fence, gap] = ['`'.repeat(longest + 1), longest ? ' ' : ''];
  return fence + gap + visibleLine(text) + gap + fence;
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
}
