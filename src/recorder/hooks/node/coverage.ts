/** Notes which parts of the workspace's scripts run, with V8's own coverage. */

import type { Profiler, Session } from 'node:inspector';
import { findSourceMap } from 'node:module';
import { type CoveredScript, type EvidenceMessage, WHOLE_FILE } from '../protocol';
import type { Hook } from './hook';
import type { OwnFile } from './workspace-files';

type Compiled = CoveredScript['compiled'];

/**
 * V8 needs several milliseconds to report the lines. A real call hides that time, and a replayed one does not. Blame
 * checks only a problem's first breaks, so the first calls are enough.
 */
const TAKES_IN_REPLAY = 30;

const inspector = () => require('node:inspector') as typeof import('node:inspector');

export class Coverage {
  private session?: Session;
  private takesLeft: number;
  private readonly described = new Set<string>();
  private readonly compiledByLoader = new Map<string, () => Compiled>();
  /** The files that were compiled before the start, so that any of their lines may have run. */
  private readonly unwatched = new Set<string>();

  constructor(
    private readonly hook: Hook,
    private readonly ownFile: OwnFile,
  ) {
    // V8 has one set of counters, and taking them would spoil the figures of the program's own coverage tool.
    const hasOwnCoverage = process.env.NODE_V8_COVERAGE || process.execArgv.includes('--experimental-test-coverage');
    // Node's permission model forbids the inspector.
    const isPossible = !hasOwnCoverage && process.features.inspector && !('permission' in process);
    this.takesLeft = !isPossible ? 0 : hook.replaying ? TAKES_IN_REPLAY : Infinity;
  }

  get canStart(): boolean {
    return this.takesLeft > 0 && !this.session;
  }

  start(): void {
    if (!this.canStart) return;
    this.session = new (inspector().Session)();
    this.session.connect();
    this.session.post('Profiler.enable');
    this.session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  }

  /** A test runner measures its own coverage through the inspector. */
  yieldToOthers(): void {
    if (this.takesLeft === 0) return;
    const seen = (session: Session, method: unknown) => {
      if (session !== this.session && method === 'Profiler.startPreciseCoverage') this.takesLeft = 0;
    };
    this.hook.before(inspector().Session.prototype, 'post', function (method) {
      seen(this, method);
    });
  }

  loaded(file: string, read: () => Compiled): void {
    if (this.takesLeft === 0) return;
    this.compiledByLoader.set(file, read);
    if (this.session) this.unwatched.delete(file);
    else this.unwatched.add(file);
  }

  /** What has run since the last take. */
  take(): Pick<EvidenceMessage, 'scripts' | 'lines'> {
    if (!this.session || this.takesLeft === 0) return {};
    let scripts: Profiler.ScriptCoverage[] | undefined;
    // A session with its own thread answers at once.
    this.session.post('Profiler.takePreciseCoverage', (_error, taken) => {
      scripts = taken?.result;
    });
    if (--this.takesLeft === 0) this.session.post('Profiler.stopPreciseCoverage');
    const lines = Object.fromEntries([...this.unwatched].map((file) => [file, [WHOLE_FILE]]));
    return scripts ? { scripts: scripts.flatMap((script) => this.covered(script)), lines } : {};
  }

  private covered({ url, scriptId, functions }: Profiler.ScriptCoverage): CoveredScript[] {
    const file = this.ownFile(url);
    if (!file || this.unwatched.has(file)) return [];
    const ranges = functions.flatMap((one) =>
      one.ranges.map(({ startOffset, endOffset, count }): CoveredScript['ranges'][0] => [
        startOffset,
        endOffset,
        count ? 1 : 0,
      ]),
    );
    const compiled = this.described.has(scriptId)
      ? undefined
      : (compiledFrom(url) ?? this.compiledByLoader.get(file)?.());
    this.described.add(scriptId);
    return [{ file, ranges, compiled }];
  }
}

function compiledFrom(url: string): Compiled {
  const found = findSourceMap(url);
  const lineLengths = (found as { lineLengths?: number[] } | undefined)?.lineLengths;
  return found && lineLengths && { map: { ...found.payload, sourcesContent: undefined }, lineLengths };
}
