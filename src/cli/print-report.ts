import type { Engine, Report, ReportRequest } from '../engine/api';
import { maskedReport } from '../wording/masking';
import type { ShownReport } from './outline';
import { print, STDERR, STDOUT } from './output';
import type { Progress } from './progress';
import { styleOf } from './style';

export interface OutputOptions {
  workspace?: string;
  requests?: boolean;
  all?: boolean;
  json?: boolean;
  markdown?: boolean;
  sarif?: boolean;
  /** Whether to quote log text. Each format has its own default. */
  quote?: boolean;
  /** After a recording: fewer problems and no tables, on standard error, as standard output is the program's. */
  short?: boolean;
}

/** Prints a report in the format that was asked for, then its gate's verdict. Returns the exit code. */
export async function printReport(
  engine: Engine,
  progress: Progress,
  request: ReportRequest,
  options: OutputOptions,
): Promise<number> {
  const { json, markdown, sarif, short, all } = options;
  const descriptor = short ? STDERR : STDOUT;
  const requests = options.requests && !sarif;
  const found = await whileSearching(progress, engine.report({ ...request, requests, paged: json || !requests }));
  const report = shown(found, engine, request, options);
  const top = all ? Infinity : short ? 3 : 20;
  if (json) await (await import('./json')).printJsonReport(report, engine, options.requests === true);
  else if (sarif) (await import('./sarif')).printSarifReport(report);
  else if (markdown) print((await import('./markdown')).markdownReport(report, top));
  else print((await import('./terminal')).terminalReport(report, styleOf(descriptor), { top, short }), descriptor);
  if (!report.gate) return 0;
  // A build that saves the report to a file still has to show why it failed.
  const aside = json || markdown || sarif ? STDERR : descriptor;
  const { paint } = styleOf(aside);
  const verdict = report.gate.passed ? paint('gate passed', 'green', 'bold') : paint('gate failed', 'red', 'bold');
  print(`${verdict}: ${(await import('./gate')).gateReasons(report.gate)}`, aside);
  return report.gate.passed ? 0 : 1;
}

/** Reports that are made to be shared quote no log text unless asked to: what breaks a cache is often private. */
export function quotesLogText({ quote, json, markdown, sarif }: OutputOptions): boolean {
  const inBuild = !/^(|0|false)$/i.test(process.env.CI ?? '');
  return quote ?? (json || !(markdown || sarif || inBuild));
}

export function shown(
  report: Report,
  engine: Engine,
  { filter, before }: ReportRequest,
  options: OutputOptions,
): ShownReport {
  const quoted = quotesLogText(options);
  return {
    ...(quoted ? report : maskedReport(report)),
    filter,
    quoted,
    searched: options.workspace !== undefined,
    againstBaseline: before === 'baseline',
    runCount: engine.runs().length,
    trend: (cells) => engine.trend(cells, filter),
  };
}

export async function whileSearching<T>(progress: Progress, work: Promise<T>): Promise<T> {
  const ticker = setInterval(() => progress.show(() => 'Finding the source lines'), 200);
  try {
    return await work;
  } finally {
    clearInterval(ticker);
    progress.clear();
  }
}
