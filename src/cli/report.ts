import fs from 'node:fs';
import type { Engine } from '../engine/api';
import { allRows, type BlamedReport, blameReport } from './blamed';
import { Failure } from './failure';
import { type Gate, type GateOptions, judge } from './gate';
import { print, STDERR, STDOUT } from './output';
import { type SessionOptions, withEngine } from './session';
import { styleOf } from './style';

export interface ReportOptions extends SessionOptions, GateOptions {
  requests?: boolean;
  all?: boolean;
  json?: boolean;
  markdown?: boolean;
  sarif?: boolean;
  /** After a recording: fewer problems and no tables, on standard error, as standard output is the program's. */
  short?: boolean;
}

const DEFAULT_LOGS = '.cacheblame';

/** Prints the report, and returns the exit code. */
export async function report(named: string[], options: ReportOptions): Promise<number> {
  const logs = named.length > 0 ? named : [defaultLogs()];
  const descriptor = options.short ? STDERR : STDOUT;
  const { text, gate } = await withEngine(logs, options, async (engine, progress) => {
    const blamed = await blameReport(engine, options, progress);
    const gate = judge(blamed, options);
    return { text: await render(engine, blamed, gate, options), gate };
  });
  print(text, descriptor);
  if (!gate) return 0;
  // A build that saves the report to a file still has to show why it failed.
  const aside = options.json || options.markdown || options.sarif ? STDERR : descriptor;
  print((await import('./terminal')).gateLine(gate, styleOf(aside)), aside);
  return gate.passed ? 0 : 1;
}

function defaultLogs(): string {
  if (fs.existsSync(DEFAULT_LOGS)) return `${DEFAULT_LOGS}/*.jsonl`;
  throw new Failure(
    `name a log, or - for standard input: there is no ${DEFAULT_LOGS} folder here\nTo make one: cacheblame record -- python agent.py`,
  );
}

async function render(
  engine: Engine,
  blamed: BlamedReport,
  gate: Gate | undefined,
  options: ReportOptions,
): Promise<string> {
  if (options.json) return (await import('./json')).jsonReport(blamed, gate);
  if (options.sarif) return (await import('./sarif')).sarifReport(blamed);
  const rows = allRows(engine);
  const { all, short } = options;
  const top = all ? Number.POSITIVE_INFINITY : short ? 3 : 20;
  if (options.markdown) return (await import('./markdown')).markdownReport(blamed, rows, gate, top);
  return (await import('./terminal')).terminalReport(blamed, rows, styleOf(short ? STDERR : STDOUT), { top, short });
}
