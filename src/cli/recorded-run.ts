/** What `record` does before and after the program runs: check the options, then report, compare and gate. */

import path from 'node:path';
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

export interface Judge {
  /** Whether a gate was asked for. */
  gated: boolean;
  /** Prints the report on the run in these logs to standard error. Returns 1 if a gate failed, and otherwise 0. */
  finish(logs: string[], gaps: { lostCalls?: number }): Promise<number>;
}

/** Throws a `Failure` for a bad project file, price file or baseline, so that a mistake does not cost a run. */
export async function prepareJudging(given: JudgingOptions, command?: string[]): Promise<Judge> {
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
  return {
    gated: rules !== undefined,
    async finish(logs, { lostCalls }) {
      const own = logs.map((log) => path.resolve(log));
      const run = recordingsIn(own).findLast(({ recorded }) => recorded);
      const others = new Set([...recordingsAt(options.workspace), ...replay.map((log) => path.resolve(log))]);
      const earlier = recordingsIn([...others].filter((log) => !own.includes(log))).filter(({ recorded }) => recorded);
      // A gate that has a baseline must not depend on what else lies in the folder.
      const previous = run && baseline === undefined ? runBefore(run, earlier) : undefined;
      try {
        await openLogs(engine, [...(previous?.logs ?? []), ...own]);
        const hasRequests = ({ id }: { id: string }) => engine.runs().some((one) => one.id === id);
        const filter = run && previous && { runs: [run.id] };
        const before =
          baseline !== undefined
            ? 'baseline'
            : run && previous && [run, previous].every(hasRequests)
              ? { runs: [previous.id] }
              : undefined;
        if (previous && !before) await openLogs(engine, own);
        const gate = rules && { ...rules, unloggedCalls: lostCalls };
        return await printReport(
          engine,
          progress,
          { filter: before && filter, before, gate },
          { ...options, short: true },
        );
      } finally {
        progress.clear();
        engine.close();
      }
    },
  };
}
