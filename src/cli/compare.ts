import fs from 'node:fs';
import type { Engine, Filter, ReportRequest } from '../engine/api';
import { newestRecording } from '../engine/reports/runs';
import { runNamed } from './choice';
import { Failure } from './failure';
import { print, STDOUT, toJson } from './output';
import { type OutputOptions, shown, whileSearching } from './print-report';
import { namesLogs, recordingsIn } from './recordings';
import { openBaseline, recordedProject, type SessionOptions, withEngine } from './session';
import { styleOf } from './style';

export interface CompareOptions extends SessionOptions, OutputOptions {}

/** A side of a comparison is some logs, and one recorded run in them if that is known. */
interface Side {
  logs: string[];
  run?: string;
}

/** Each side is a log, a folder of logs or a recorded run. The earlier one may also be a saved JSON report. */
export async function compare(names: [before?: string, after?: string], given: CompareOptions): Promise<void> {
  const options = names.every((name) => name !== undefined && fs.existsSync(name))
    ? given
    : { workspace: '.', ...given };
  await withComparison(names, options, async (engine, request, search) => {
    const report = shown(await search(engine.report({ ...request, paged: true })), engine, request, options);
    const top = options.all ? Infinity : 20;
    if (options.json) print(toJson((await import('./json')).jsonComparison(report)));
    else if (options.markdown) print((await import('./markdown')).markdownComparison(report, top));
    else print((await import('./terminal')).terminalComparison(report, styleOf(STDOUT), top));
  });
}

export function withComparison<T>(
  names: [before?: string, after?: string],
  options: SessionOptions,
  use: (engine: Engine, request: ReportRequest, search: <R>(work: Promise<R>) => Promise<R>) => Promise<T>,
): Promise<T> {
  const [before, after] = chooseSides(names, options);
  // Two recorded runs are read together, so that a prefix which differs between them is seen. Other logs cannot be
  // told apart once they are mixed.
  const together = before.run !== undefined && after.run !== undefined;
  return withEngine(
    together ? [...new Set([...before.logs, ...after.logs])] : after.logs,
    options,
    async (engine, progress) => {
      if (!together) await openBaseline(engine, before.logs[0] as string);
      const request: ReportRequest = {
        filter: runFilter(engine, after),
        before: together ? runFilter(engine, before) : 'baseline',
      };
      return use(engine, request, (work) => whileSearching(progress, work));
    },
  );
}

function runFilter(engine: Engine, { logs, run }: Side): Filter {
  const runs = engine.runs();
  if (run === undefined ? runs.length === 0 : !runs.some(({ id }) => id === run))
    throw new Failure(`cannot compare ${run ?? logs.join(', ')}. It holds no requests.`);
  const id = run ?? newestRecording(runs)?.id;
  return id === undefined ? {} : { runs: [id] };
}

function chooseSides([before, after]: [string?, string?], options: SessionOptions): [Side, Side] {
  const recordings = () => recordingsIn(recordedProject(options).logs);
  const sideFor = ({ id, recorded, logs }: { id: string; recorded: boolean; logs: string[] }): Side => ({
    logs,
    run: recorded ? id : undefined,
  });
  const named = (name: string): Side => {
    if (namesLogs(name)) return { logs: [name] };
    return sideFor(runNamed(recordings(), name));
  };
  if (before !== undefined) return [named(before), named(after ?? 'latest')];
  const [older, newer] = recordings().slice(-2);
  if (older && newer) return [sideFor(older), sideFor(newer)];
  throw new Failure(
    'there is only one run to compare\nChange the code and record again, or name two logs: cacheblame compare BEFORE AFTER',
  );
}
