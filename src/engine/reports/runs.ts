import type { Turn } from '../../analysis/turn';
import type { Run } from './types';

export function runIdOf(turn: Turn): string {
  return turn.facts.run?.id ?? 'log';
}

/** The runs of these turns, oldest first. */
export function listRuns(turns: readonly Turn[], fileOf: (turn: Turn) => string): Run[] {
  const runs = new Map<string, Omit<Run, 'logs'> & { logs: Set<string> }>();
  for (const turn of turns) {
    const id = runIdOf(turn);
    const { run: info, time, rare } = turn.facts;
    let run = runs.get(id);
    if (!run) {
      run = { ...info, id, recorded: info !== undefined, time, requests: 0, standIns: 0, logs: new Set() };
      runs.set(id, run);
    }
    run.requests++;
    if (rare?.replayed === 'stand-in') run.standIns++;
    run.logs.add(fileOf(turn));
  }
  const list: Run[] = [...runs.values()].map((run) => ({ ...run, logs: [...run.logs] }));
  list.sort((a, b) => (a.time ?? 0) - (b.time ?? 0));
  const lastByCommand = new Map<string, string>();
  for (const run of list) {
    const command = JSON.stringify([run.command, run.folder]);
    run.previous = run.replayOf?.findLast((id) => runs.has(id)) ?? lastByCommand.get(command);
    lastByCommand.set(command, run.id);
  }
  return list;
}
