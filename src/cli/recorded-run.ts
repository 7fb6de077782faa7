/** What `record` does before and after the program runs: check the options, then report, compare and gate. */

import path from 'node:path';
import type { Engine, Filter, ReportRequest } from '../engine/api';
import { isSameProgram, runBefore } from '../engine/reports/runs';
import { commandLine } from '../wording/runs';
import { Failure } from './failure';
import { type GateOptions, gateRules } from './gate';
import { printReport } from './print-report';
import { recordingsIn } from './recordings';
import { openBaseline, openLogs, recordingsAt, type SessionOptions, startEngine } from './session';

export interface JudgingOptions extends SessionOptions, GateOptions {
  quote?: boolean;
  /** The logs that the run replays. They are compared with it, wherever they are. */
  replay?: string[];
}

export interface RunJudge {
  /** Whether a gate was asked for. */
  gated: boolean;
  /** Prints the report on the run in these logs to standard error. Returns 1 if a gate failed, and otherwise 0. */
  finish(logs: string[], gaps: { lostCalls?: number }): Promise<number>;
}

/** Throws a `Failure` for a bad project file, price file or baseline, so that a mistake does not cost a run. */
export async function prepareJudging(given: JudgingOptions, command?: string[]): Promise<RunJudge> {
  const options = { ...given, workspace: given.workspace ?? '.' };
  const { engine, progress } = await startEngine(options);
  const { baseline, replay = [] } = options;
  const baselineCommand = baseline === undefined ? undefined : (await openBaseline(engine, baseline))?.command;
  progress.clear();
  if (baselineCommand && command && !isSameProgram(baselineCommand, command))
    throw new Failure(
      `cannot compare with ${baseline}. It is a run of another program: ${commandLine(baselineCommand)}`,
    );
  const rules = gateRules(options);
  const earlierLogs = [...new Set([...recordingsAt(options.workspace), ...replay.map((log) => path.resolve(log))])];
  return {
    gated: rules !== undefined,
    async finish(logs, { lostCalls }) {
      const own = logs.map((log) => path.resolve(log));
      try {
        // A gate that has a baseline must not depend on what else lies in the folder.
        const runs = baseline === undefined ? await openWithRunBefore(engine, own, earlierLogs) : undefined;
        if (!runs) await openLogs(engine, own);
        // A replayed log that names no run cannot be told apart from its replay, so it is read by itself.
        const readApart =
          baseline !== undefined || (!runs && replay.length === 1 && (await openReplayed(engine, replay[0] as string)));
        const gate = rules && { ...rules, unloggedCalls: lostCalls };
        const request: ReportRequest = { ...runs, ...(readApart && { before: 'baseline' }), gate };
        return await printReport(engine, progress, request, { ...options, short: true });
      } finally {
        progress.clear();
        engine.close();
      }
    },
  };
}

/** Opens a run together with the run before it, and gives the filter of each. Gives nothing if there is no such pair. */
async function openWithRunBefore(
  engine: Engine,
  own: string[],
  earlierLogs: string[],
): Promise<{ filter: Filter; before: Filter } | undefined> {
  const [run, ...nested] = recordingsIn(own);
  if (!run?.recorded || nested.length > 0) return undefined;
  const previous = runBefore(
    run,
    recordingsIn(earlierLogs).filter(({ recorded }) => recorded),
  );
  if (!previous) return undefined;
  await engine.open([...previous.logs, ...own], { follow: false });
  const withRequests = engine.runs().map(({ id }) => id);
  if (!withRequests.includes(run.id) || !withRequests.includes(previous.id)) return undefined;
  return { filter: { runs: [run.id] }, before: { runs: [previous.id] } };
}

/** The recorder has accepted the log already. One that gives no comparison still leaves the report. */
function openReplayed(engine: Engine, log: string): Promise<boolean> {
  return engine.openBaseline(log).then(
    () => true,
    () => false,
  );
}
