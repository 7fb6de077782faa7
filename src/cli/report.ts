import type { Engine, Filter } from '../engine/api';
import { type ChoiceOptions, chooseRequests, runsByDefault } from './choice';
import { type GateOptions, gateRules } from './gate';
import { type OutputOptions, printReport } from './print-report';
import { openBaseline, recordedProject, type SessionOptions, withEngine } from './session';

export interface ReportOptions extends SessionOptions, GateOptions, ChoiceOptions, OutputOptions {}

/** Prints the report, and returns the exit code. */
export async function report(named: string[], given: ReportOptions): Promise<number> {
  const { logs, ...found } = named.length > 0 ? { logs: named } : recordedProject(given);
  const options = { ...given, ...found };
  const gate = gateRules(options);
  return withEngine(logs, options, async (engine, progress) => {
    if (options.baseline !== undefined) await openBaseline(engine, options.baseline);
    const filter = chooseRequests(engine, options, runsByDefault(named, gate !== undefined));
    const before = options.baseline === undefined ? sameInRunBefore(engine, filter) : 'baseline';
    return printReport(engine, progress, { filter, before, gate }, options);
  });
}

/** For a filter of one whole run, or of one model in it: the same requests of the run before. */
export function sameInRunBefore(engine: Engine, { runs = [], model, ...narrower }: Filter): Filter | undefined {
  if (runs.length !== 1 || Object.values(narrower).some((value) => value !== undefined)) return undefined;
  const previous = engine.runs().find(({ id }) => id === runs[0])?.previous;
  return previous === undefined ? undefined : { runs: [previous], model };
}
