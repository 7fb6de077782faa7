import { isOpenFault } from '../common/reported';
import { visible, visibleLine } from '../common/visible';
import type { BlamedProblem, Comparison } from '../engine/api';
import { verifyCommand } from '../wording/fix-request';
import { title } from '../wording/problems';
import { comparisonSentence, replayNote } from '../wording/runs';
import { fixLead } from '../wording/sources';
import * as compared from './comparison-outline';
import { changeExcerpt, sourceExcerpt } from './excerpt';
import * as outline from './outline';
import { plural } from './plural';
import { shortPath } from './session';
import type { Look, Style } from './style';
import { fold, table, widthOf, wrap } from './text';

export interface TerminalOptions {
  /** How many problems to show in full. */
  top: number;
  /** Leaves the tables out. */
  short?: boolean;
}

const LABEL = 11;
/** Under this width, a column of labels leaves too little room for the text. */
const NARROW = 50;

const changeLooks: Record<compared.ProblemChange, Look> = {
  fixed: 'green',
  new: 'red',
  worse: 'red',
  remains: 'yellow',
  accepted: 'cyan',
  'not seen': 'yellow',
};

/** The report for people: the summary, then each problem as a compiler would show it. */
export function terminalReport(report: outline.ShownReport, style: Style, { top, short }: TerminalOptions): string {
  const { problems, comparison, totals } = report;
  const factsOf = outline.problemFacts(report);
  const verdict = comparison ? comparisonSentence(comparison) : outline.tally(report);
  return outline.joined([
    heading(outline.headline(report).map(visibleLine), style),
    summary(report, style),
    ...problems.slice(0, top).map((problem) => diagnostic(problem, factsOf(problem), style)),
    short ? [] : grid(outline.conversationRows(report), 2, style),
    grid(outline.requestRows(report), 3, style),
    comparison ? comparisonBlock(report, comparison, style, top) : [],
    [
      ...outline.warnings(report).flatMap((text) => notice('warning', text, style, 'yellow')),
      ...outline.remarks(report).flatMap((text) => notice('info', text, style, 'blue')),
      ...nextSteps(report, style, { top, short }),
    ],
    totals.requests + totals.requestsWithoutUsage > 0 ? bold(verdict, style) : [],
  ]);
}

/** The faults that are left, then what changed. */
export function terminalComparison(report: outline.ShownReport, style: Style, top: number): string {
  const comparison = report.comparison as Comparison;
  const factsOf = outline.problemFacts(report);
  const replayed = comparison.afterRun && replayNote(comparison.afterRun);
  return outline.joined([
    heading(outline.headline(report).map(visibleLine), style),
    ...report.problems
      .filter(isOpenFault)
      .slice(0, top)
      .map((problem) => diagnostic(problem, factsOf(problem), style)),
    comparisonBlock(report, comparison, style, top),
    [
      ...outline.warnings(report).flatMap((text) => notice('warning', text, style, 'yellow')),
      ...(replayed ? notice('info', replayed, style, 'blue') : []),
    ],
    bold(comparisonSentence(comparison), style),
  ]);
}

function bold(text: string, { paint, width }: Style): string[] {
  return wrap(visibleLine(text), width).map((line) => paint(line, 'bold'));
}

/** Wraps text to the right of a label that takes `indent` columns. */
function labelled(label: string, indent: number, text: string, width: number): string[] {
  if (width < NARROW) return fold(label + visibleLine(text), width);
  return wrap(visibleLine(text), width - indent).map((line, at) => (at ? ' '.repeat(indent) : label) + line);
}

function comparisonBlock(report: outline.ShownReport, comparison: Comparison, style: Style, top: number): string[] {
  const { paint, width } = style;
  const changes = compared.changes(comparison);
  const listed = changes.slice(0, Math.max(top, 10));
  return [
    ...bold(compared.comparisonHeading(report), style),
    ...grid(compared.comparisonRows(comparison), 1, style),
    ...compared.comparisonNotes(comparison).flatMap((note) => labelled('  ', 2, note, width)),
    ...listed.flatMap(([change, text]) =>
      labelled(`  ${paint(change.padEnd(LABEL), changeLooks[change], 'bold')}`, LABEL + 2, text, width),
    ),
    ...(changes.length > listed.length ? [`  And ${changes.length - listed.length} more.`] : []),
  ];
}

function nextSteps(report: outline.ShownReport, style: Style, { top, short }: TerminalOptions): string[] {
  const { problems, searched, hasPrompts, quoted, runs, gate } = report;
  const fault = problems.find(isOpenFault);
  const hidden = problems.length - top;
  const steps = [
    !short && outline.runsShown(report),
    hidden > 0 &&
      `${short ? 'Run “cacheblame report --all”' : 'Add --all'} to see ${plural(hidden, 'cheaper problem')}.`,
    fault && hasPrompts && !searched && 'Add --workspace DIR to find the source lines.',
    fault && hasPrompts && !quoted && 'The text of the log is masked. Add --quote to see it.',
    fault && gate?.passed === false && `To keep a fault and pass the gate, run: cacheblame accept ${fault.id} REASON`,
  ];
  const lines = steps.flatMap((step) => (step ? notice('help', step, style, 'blue') : []));
  const run = runs.length === 1 ? runs[0] : undefined;
  // A command may hold a prompt. It is never wrapped, so that it can be copied.
  if (!fault || !quoted || !run?.command || run.replayOf) return lines;
  const replay = verifyCommand({ ...run, logs: run.logs.map(shortPath) });
  return [
    ...lines,
    ...notice('help', 'After a fix, check it for free with the recorded replies:', style, 'blue'),
    `        ${replay}`,
  ];
}

export function notice(label: string, text: string, { paint, width }: Style, look: Look): string[] {
  return labelled(`${paint(label, look, 'bold')}: `, label.length + 2, text, width);
}

/** A table under its headings. Where that is too wide, each row becomes a paragraph that names its cells. */
export function grid(rows: string[][], left: number, { paint, edge }: Style): string[] {
  const cells = rows.map((row) => row.map(visibleLine));
  const lines = table(cells, left).map((line, at) => `  ${at === 0 ? paint(line, 'dim') : line}`);
  if (lines.every((line) => widthOf(line) <= edge)) return lines;
  const named = (cell: string, at: number) => (cell ? `${paint(cells[0]![at] ?? '', 'dim')} ${cell}`.trim() : []);
  return cells.slice(1).flatMap((row) => fold(`  ${row.flatMap(named).join(' · ')}`, edge));
}

function heading(parts: string[], { paint, width, edge }: Style): string[] {
  const line = parts.join(': ');
  return (widthOf(line) > width ? parts : [line]).flatMap((text) => fold(paint(text, 'bold'), edge));
}

function summary(report: outline.ShownReport, { paint, width, edge }: Style): string[] {
  return outline.totalFacts(report).flatMap(([label, text], at) => {
    const start = `  ${paint(label.padEnd(LABEL), 'dim')}`;
    if (at > 0)
      return fold(
        start + (label === 'wasted' && report.problems.some(isOpenFault) ? paint(text, 'red', 'bold') : text),
        edge,
      );
    const indent = 2 + LABEL + widthOf(text) + 2;
    const cells = width > indent ? report.trend(width - indent) : [];
    if (cells.every(({ hitRatio }) => hitRatio === null)) return fold(start + text, edge);
    const bars = cells.map((cell) => paint(outline.bar(cell), cell.fault ? 'red' : 'green')).join('');
    const marks = cells
      .map(({ fault }) => (fault ? '^' : ' '))
      .join('')
      .trimEnd();
    const line = `${start}${paint(text, 'bold')}  ${bars}`;
    return marks ? [line, `  ${paint('faults'.padEnd(indent - 2), 'dim')}${paint(marks, 'red')}`] : line;
  });
}

function diagnostic(problem: BlamedProblem, facts: outline.Fact[], style: Style): string[] {
  const { paint, edge } = style;
  const { source, fix } = problem;
  const look = isOpenFault(problem) ? 'red' : 'cyan';
  const number = String(source?.line ?? '').padStart(2);
  const margin = ' '.repeat(number.length);
  const quoted = (line: string, gutter = margin) => `${paint(`${gutter} |`, 'blue')} ${line}`.trimEnd();
  const width = style.width - margin.length - 3;

  const lines = fold(
    `${paint(`${outline.standing(problem)}[${problem.id}]`, look, 'bold')}: ${paint(title(problem), 'bold')}`,
    edge,
  );
  if (source) {
    const doubt = outline.sourceDoubt(source);
    const place = visibleLine(outline.sourcePlace(source));
    lines.push(...fold(`${margin}${paint('-->', 'blue')} ${place}${doubt ? paint(` (${doubt})`, 'dim') : ''}`, edge));
    lines.push(...sourceExcerpt(source, width, style, look).map((line, at) => quoted(line, at ? margin : number)));
  }
  lines.push(
    ...fold(`${margin}${paint(source ? ':::' : '-->', 'blue')} ${visibleLine(outline.seenAt(problem))}`, edge),
  );
  lines.push(...changeExcerpt(problem.evidence, width - 2, style).map((line) => quoted(line)));
  const indent = margin.length + 10;
  const fact = ([label, text]: outline.Fact) =>
    labelled(`${margin} ${paint('=', 'blue')} ${paint(`${label}:`.padEnd(6), 'bold')} `, indent, text, style.width);
  lines.push(...facts.filter(([label]) => label !== 'log').flatMap(fact));
  if (!fix || problem.accepted) return lines;
  const code = visible(fix.code)
    .split('\n')
    .map((line) => ' '.repeat(style.width < NARROW ? 5 : indent + 2) + paint(line, 'green'));
  return [...lines, ...fact(['code', fixLead(fix)]), ...code];
}
