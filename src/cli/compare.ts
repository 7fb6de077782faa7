import fs from 'node:fs';
import path from 'node:path';
import type { Engine, Filter, ReportRequest } from '../engine/api';
import { newestRecording } from '../engine/reports/runs';
import { runNamed } from './choice';
import { Failure } from './failure';
import { print, STDOUT, toJson } from './output';
import { type OutputOptions, shown, whileSearching } from './print-report';
import { namesLogs, type RecordedLogs, recordingsIn } from './recordings';
import { openBaseline, recordedProject, recordingsAt, type SessionOptions, shortPath, withEngine } from './session';
import { styleOf } from './style';

export interface CompareOptions extends SessionOptions, OutputOptions {}

/** A side of a comparison: its logs, and whether they name their run. */
type ComparedSide = Pick<RecordedLogs, 'logs' | 'recorded' | 'replayOf'>;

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
  const together = before.recorded && after.recorded;
  // A replay's tokens are counted at the rate of the run that it replays.
  const replayedIds = [before, after].flatMap(({ replayOf = [] }) => replayOf);
  const replayed = recordingsIn(replayedIds.length > 0 ? recordingsAt(options.workspace ?? '.') : [])
    .filter(({ id }) => replayedIds.includes(id))
    .flatMap(({ logs }) => logs);
  return withEngine(
    together ? [...new Set([...replayed, ...before.logs, ...after.logs])] : after.logs,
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

function runFilter(engine: Engine, { logs, recorded }: ComparedSide): Filter {
  const runs = engine.runs().filter((run) => !recorded || run.logs.some((log) => logs.includes(log)));
  if (runs.length === 0) throw new Failure(`cannot compare ${logs.map(shortPath).join(', ')}. It holds no requests.`);
  const newest = newestRecording(runs);
  return newest ? { runs: [newest.id] } : {};
}

function chooseSides([before, after]: [string?, string?], options: SessionOptions): [ComparedSide, ComparedSide] {
  const recordings = () => recordingsIn(recordedProject(options).logs);
  const named = (name: string): ComparedSide => {
    if (!namesLogs(name)) return runNamed(recordings(), name);
    return recordingsIn([path.resolve(name)]).find(({ recorded }) => recorded) ?? { logs: [name], recorded: false };
  };
  if (before !== undefined) return [named(before), named(after ?? 'latest')];
  const [older, newer] = recordings().slice(-2);
  if (older && newer) return [older, newer];
  throw new Failure(
    'there is only one run to compare\nChange the code and record again, or name two logs: cacheblame compare BEFORE AFTER',
  );
}
