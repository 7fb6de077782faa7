import { visibleLine } from '../common/visible';
import type { RowPage } from '../engine/api';
import { title } from '../wording/problems';
import type { BlamedProblem, BlamedReport } from './blamed';
import { changeExcerpt, sourceExcerpt } from './excerpt';
import type { Gate } from './gate';
import * as outline from './outline';
import { sparkline } from './sparkline';
import type { Look, Style } from './style';
import { plural, table, widthOf, wrap } from './text';

export interface TerminalOptions {
  /** How many problems to show in full. */
  top: number;
  /** Leaves the tables out. */
  short?: boolean;
}

const LABEL = 11;

/** The report for people: the summary, then each problem as a compiler would show it. */
export function terminalReport(
  report: BlamedReport,
  rows: RowPage,
  style: Style,
  { top, short }: TerminalOptions,
): string {
  const hidden = report.problems.length - top;
  const unblamed = !report.searched && report.hasPrompts && hasFaults(report);
  const paragraphs = [
    heading(outline.headline(report).map(visibleLine), style),
    summary(report, rows, style),
    ...report.problems.slice(0, top).map((problem) => diagnostic(problem, report, style)),
    short ? [] : grid(outline.conversationRows(report), 2, style),
    grid(outline.requestRows(report), 3, style),
    [
      ...outline.warnings(report).flatMap((text) => notice('warning', text, style, 'yellow')),
      ...outline.remarks(report).flatMap((text) => notice('info', text, style, 'blue')),
      ...(hidden > 0 ? notice('help', `Add --all to see ${plural(hidden, 'cheaper problem')}.`, style, 'blue') : []),
      ...(unblamed ? notice('help', 'Add --workspace DIR to find the source lines.', style, 'blue') : []),
    ],
    rows.total > 0 ? [style.paint(outline.tally(report), 'bold')] : [],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

export function gateLine({ passed, checks }: Gate, { paint }: Style): string {
  const reasons = checks.filter((check) => check.passed === passed).map((check) => check.message);
  return `${passed ? paint('gate passed', 'green', 'bold') : paint('gate failed', 'red', 'bold')}: ${reasons.join('; ')}`;
}

export function notice(label: string, text: string, { paint, width }: Style, look: Look): string[] {
  const indent = ' '.repeat(label.length + 2);
  return wrap(visibleLine(text), width - indent.length).map(
    (line, at) => (at ? indent : `${paint(label, look, 'bold')}: `) + line,
  );
}

export function grid(rows: string[][], left: number, { paint }: Style): string[] {
  const lines = table(
    rows.map((row) => row.map(visibleLine)),
    left,
  );
  return lines.map((line, at) => `  ${at === 0 ? paint(line, 'dim') : line}`);
}

function hasFaults({ problems }: BlamedReport): boolean {
  return problems.some(({ severity }) => severity === 'fault');
}

function heading(parts: string[], { paint, width }: Style): string[] {
  const line = parts.join(': ');
  return (widthOf(line) > width ? parts : [line]).map((text) => paint(text, 'bold'));
}

function summary(report: BlamedReport, rows: RowPage, { paint, width }: Style): string[] {
  return outline.totalFacts(report).flatMap(([label, text], at) => {
    const start = `  ${paint(label.padEnd(LABEL), 'dim')}`;
    if (at > 0) return start + (label === 'wasted' && hasFaults(report) ? paint(text, 'red', 'bold') : text);
    const indent = 2 + LABEL + widthOf(text) + 2;
    const cells = sparkline(rows, width - indent);
    if (cells.every(({ bar }) => bar === '?')) return start + text;
    const bars = cells.map(({ bar, fault }) => paint(bar, fault ? 'red' : 'green')).join('');
    const marks = cells
      .map(({ fault }) => (fault ? '^' : ' '))
      .join('')
      .trimEnd();
    const line = `${start}${paint(text, 'bold')}  ${bars}`;
    return marks ? [line, `  ${paint('faults'.padEnd(indent - 2), 'dim')}${paint(marks, 'red')}`] : line;
  });
}

function diagnostic(problem: BlamedProblem, report: BlamedReport, style: Style): string[] {
  const { paint } = style;
  const { source, severity } = problem;
  const look = severity === 'fault' ? 'red' : 'cyan';
  const number = String(source?.line ?? '').padStart(2);
  const margin = ' '.repeat(number.length);
  const quoted = (line: string, gutter = margin) => `${paint(`${gutter} |`, 'blue')} ${line}`.trimEnd();
  const width = style.width - margin.length - 3;

  const lines = [`${paint(`${severity}[${problem.cause}]`, look, 'bold')}: ${paint(title(problem), 'bold')}`];
  if (source) {
    const doubt = outline.sourceDoubt(source);
    const place = visibleLine(outline.sourcePlace(source));
    lines.push(`${margin}${paint('-->', 'blue')} ${place}${doubt ? paint(` (${doubt})`, 'dim') : ''}`);
    lines.push(...sourceExcerpt(source, width, style, look).map((line, at) => quoted(line, at ? margin : number)));
  }
  const seenAt = outline.seenAt(problem);
  if (seenAt) lines.push(`${margin}${paint(source ? ':::' : '-->', 'blue')} ${visibleLine(seenAt)}`);
  lines.push(...changeExcerpt(problem.evidence, width - 2, style).map((line) => quoted(line)));
  for (const [label, text] of outline.problemFacts(problem, report)) {
    if (label === 'log') continue;
    const start = `${margin} ${paint('=', 'blue')} ${paint(`${label}:`.padEnd(6), 'bold')} `;
    lines.push(...wrap(visibleLine(text), width - 7).map((line, at) => (at ? `${margin}          ` : start) + line));
  }
  return lines;
}
