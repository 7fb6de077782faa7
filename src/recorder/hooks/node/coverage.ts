/** Notes which parts of the workspace's scripts run, with V8's own coverage. */

import type { Profiler } from 'node:inspector';
import { findSourceMap } from 'node:module';
import type { CoveredScript } from '../protocol';
import type { OwnFile } from './workspace-files';

/** Returns a function that takes what has run since it was last called, at most `mostTakes` times. */
export function watchCoverage(ownFile: OwnFile, mostTakes: number): (() => CoveredScript[] | undefined) | undefined {
  // V8 has one set of counters, and taking them would spoil the figures of the program's own coverage tool.
  const hasOwnCoverage = process.env.NODE_V8_COVERAGE || process.execArgv.includes('--experimental-test-coverage');
  // Node's permission model forbids the inspector.
  if (hasOwnCoverage || !process.features.inspector || 'permission' in process) return undefined;
  const session = new (require('node:inspector') as typeof import('node:inspector')).Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });

  const described = new Set<string>();
  const covered = ({ url, scriptId, functions }: Profiler.ScriptCoverage): CoveredScript[] => {
    const file = ownFile(url);
    if (!file) return [];
    const ranges = functions.flatMap((one) =>
      one.ranges.map(({ startOffset, endOffset, count }): CoveredScript['ranges'][0] => [
        startOffset,
        endOffset,
        count ? 1 : 0,
      ]),
    );
    const compiled = described.has(scriptId) ? undefined : compiledFrom(url);
    described.add(scriptId);
    return [{ file, ranges, compiled }];
  };
  let takes = 0;
  return () => {
    if (takes >= mostTakes) return undefined;
    let scripts: Profiler.ScriptCoverage[] | undefined;
    // A session with its own thread answers at once.
    session.post('Profiler.takePreciseCoverage', (_error, taken) => {
      scripts = taken?.result;
    });
    if (++takes === mostTakes) session.post('Profiler.stopPreciseCoverage');
    return scripts?.flatMap(covered);
  };
}

function compiledFrom(url: string): CoveredScript['compiled'] {
  const found = findSourceMap(url);
  const lineLengths = (found as { lineLengths?: number[] } | undefined)?.lineLengths;
  return found && lineLengths && { map: { ...found.payload, sourcesContent: undefined }, lineLengths };
}
