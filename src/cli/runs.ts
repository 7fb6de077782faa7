import { isOpenFault, shownTotals } from '../common/reported';
import { exact, money, percent } from '../wording/numbers';
import { commandLine } from '../wording/runs';
import { localTime } from './choice';
import { print, STDOUT, toJson } from './output';
import { quotesLogText } from './print-report';
import { recordedProject, type SessionOptions, withEngine } from './session';
import { styleOf } from './style';

export interface RunsOptions extends SessionOptions {
  json?: boolean;
}

/** Lists the runs in the logs, oldest first. */
export async function runs(named: string[], options: RunsOptions): Promise<void> {
  const listed = await withEngine(named.length > 0 ? named : recordedProject(options).logs, options, async (engine) =>
    engine.runs().map((run) => {
      const { totals, problems } = engine.overview({ runs: [run.id] });
      return { ...run, totals, faults: problems.filter(isOpenFault).length };
    }),
  );
  if (options.json) return print(toJson({ runs: listed }));
  const { grid } = await import('./terminal');
  const rows = listed.map(({ id, time, command, commit, replayOf, requests, totals, faults }) => {
    const { hitRatio, costUsd } = shownTotals(totals);
    const about = totals.predicted ? '~' : '';
    const what = [
      command && quotesLogText({}) && commandLine(command).slice(0, 40),
      replayOf && (replayOf.length > 0 ? '(replay)' : '(offline)'),
    ];
    return [
      id,
      time === undefined ? '' : localTime(time),
      commit?.slice(0, 7) ?? '',
      what.filter(Boolean).join(' '),
      exact(requests),
      about + percent(hitRatio),
      about + money(costUsd),
      exact(faults),
    ];
  });
  const heading = ['run', 'started', 'commit', 'command', 'requests', 'hit', 'cost', 'faults'];
  print(grid([heading, ...rows], 4, styleOf(STDOUT)).join('\n'));
  if (listed.some(({ totals }) => totals.predicted)) print('\nFigures with ~ are predicted.');
}
