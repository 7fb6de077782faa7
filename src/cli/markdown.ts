import { visibleLine } from '../common/visible';
import type { Evidence, RowPage } from '../engine/api';
import { title } from '../wording/problems';
import type { BlamedProblem, BlamedReport } from './blamed';
import type { Gate } from './gate';
import * as outline from './outline';
import { sparkline } from './sparkline';

/** The report to paste in an issue or a pull request. */
export function markdownReport(report: BlamedReport, rows: RowPage, gate: Gate | undefined, top: number): string {
  const bars = sparkline(rows, 60)
    .map(({ bar }) => bar)
    .join('');
  const totals = outline.totalFacts(report).map(([label, text], at) => fact([label, at ? text : `${text} ${bars}`]));
  const verdicts = gate?.checks.map(({ passed, message }) => fact([passed ? 'gate passed' : 'gate failed', message]));
  const hidden = report.problems.length - top;
  const paragraphs = [
    ['## Prompt cache report'],
    [`${plain(outline.headline(report).join(': '))}. ${outline.tally(report)}`],
    [...totals, ...(verdicts ?? [])],
    ...report.problems.slice(0, top).flatMap((problem) => section(problem, report)),
    hidden > 0 ? [`And ${hidden} more, each cheaper than these.`] : [],
    table(outline.conversationRows(report), 2),
    table(outline.requestRows(report), 3),
    [...outline.warnings(report), ...outline.remarks(report)].map((text) => `- ${plain(text)}`),
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function section(problem: BlamedProblem, report: BlamedReport): string[][] {
  const { source } = problem;
  const doubt = source && outline.sourceDoubt(source);
  const place =
    source &&
    `- **source:** ${code(outline.sourcePlace(source))}${doubt ? ` (${doubt})` : ''}: ${code(source.preview)}`;
  return [
    [`### ${title(problem)} (${problem.severity}, \`${problem.cause}\`)`],
    change(problem.evidence),
    [...(place ? [place] : []), ...outline.problemFacts(problem, report).map(fact)],
  ];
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
    return active.test(word) ? code(word) : word;
  });
}

function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const [fence, gap] = ['`'.repeat(longest + 1), longest ? ' ' : ''];
  return fence + gap + visibleLine(text) + gap + fence;
}
