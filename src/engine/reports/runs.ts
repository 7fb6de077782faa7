import type { Ledger } from '../../analysis/ledger/ledger';
import type { Turn } from '../../analysis/turn';
import type { Run } from './types';

/** Oldest first. */
export function listRuns(ledger: Ledger, fileOf: (turn: Turn) => string): Run[] {
  const runs = ledger.runs().map(({ id, info, turns }): Run => {
    const logs = new Set<string>();
    let standIns = 0;
    for (const turn of turns) {
      logs.add(fileOf(turn));
      if (turn.facts.rare?.replayed === 'stand-in') standIns++;
    }
    const time = Date.parse(info?.started ?? '') || turns[0]?.facts.time;
    return { ...info, id, recorded: info !== undefined, time, requests: turns.length, standIns, logs: [...logs] };
  });
  runs.sort((a, b) => (a.time ?? 0) - (b.time ?? 0));
  return runs.map((run, at) => ({
    ...run,
    previous: (run.recorded ? runBefore(run, runs.slice(0, at)) : runs[at - 1])?.id,
  }));
}

type Started = Pick<Run, 'id' | 'command' | 'replayOf'>;

/** Stand-in replies call no tools, so such a run takes another path through the program. */
export const isOffline = ({ replayOf }: Pick<Run, 'replayOf'> = {}) => replayOf?.length === 0;

/** The run to compare with: the one that is replayed, or else the last one of the same command or program. */
export function runBefore<T extends Started>(run: Omit<Started, 'id'>, earlier: T[]): T | undefined {
  return (
    earlier.findLast(({ id }) => run.replayOf?.includes(id)) ??
    earlier.findLast((one) => isSameCommand(one.command, run.command) && isOffline(one) === isOffline(run)) ??
    earlier.findLast(({ command }) => isSameCommand(command, run.command)) ??
    earlier.findLast(({ command }) => command && run.command && isSameProgram(command, run.command))
  );
}

export function isSameCommand(a: string[] | undefined, b: string[] | undefined): boolean {
  return a?.join('\0') === b?.join('\0');
}

/** Whether two commands seem to start one program, as `python agent.py` and `uv run agent.py --verbose` do. */
export function isSameProgram(a: string[], b: string[]): boolean {
  const [[firstA, ...restA], [firstB, ...restB]] = [namesIn(a), namesIn(b)];
  const isScript = (word: string | undefined) => word !== undefined && /\.\w{1,4}$/.test(word);
  // A launcher's own first argument names the program, as in `npm start`. A program's arguments are its input.
  if (firstA === firstB && (!LAUNCHERS.test(firstA ?? '') || restA[0] === restB[0])) return true;
  const script = [firstA, ...restA].find(isScript);
  return script !== undefined && script === [firstB, ...restB].find(isScript);
}

const LAUNCHERS = /^(node|tsx|ts-node|bun|deno|npm|npx|pnpm|yarn|python[\d.]*|py|uv|uvx|poetry|sh|bash|make|go|cargo)$/;

/** The words of a command, without options, folders and words such as `run` that name no program. */
function namesIn(command: string[]): string[] {
  return command
    .filter((word) => !/^(-|run$|exec$)/.test(word))
    .map((word) => word.replace(/^.*[\\/](?=.)|\.exe$/g, ''));
}

/** Leaves out each recorded run whose program has run again from other source code. */
export function currentRuns(runs: Run[]): Run[] {
  const replaces = (later: Run, run: Run) =>
    later.recorded && later.sourceVersion !== run.sourceVersion && runBefore(later, [run]) !== undefined;
  return runs.filter((run, at) => !run.recorded || !runs.slice(at + 1).some((later) => replaces(later, run)));
}

/** The run to show when none is chosen. Other logs, such as a transcript, are shown whole. */
export function newestRecording(runs: Run[]): Run | undefined {
  const newest = runs.at(-1);
  return newest?.recorded ? newest : undefined;
}
