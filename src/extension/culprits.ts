import { paced } from '../common/paced';
import type { Source } from '../engine/api';
import { Disposables } from './disposables';
import type { Session } from './session';
import type { SourceSync } from './source-sync';

const MAX_PROBLEMS = 50;

/** The source line of each of the costliest problems, found in the background. */
export class Culprits extends Disposables {
  private readonly changed = this.emitter();
  readonly onDidChange = this.changed.event;

  /** By problem id. A problem with no source maps to `undefined`. */
  private found = new Map<string, Source | undefined>();
  /** The problems that have been blamed since the source last changed. */
  private readonly fresh = new Set<string>();
  private generation = 0;

  constructor(
    private readonly session: Session,
    sources: SourceSync,
  ) {
    super();
    const blameAgain = () => {
      this.fresh.clear();
      this.update();
    };
    this.own(sources.onDidChange(blameAgain));
    this.own(session.onDidConfigure(blameAgain));
    this.own(
      session.onDidChange(() => {
        if (this.generation !== session.generation) {
          this.generation = session.generation;
          this.found = new Map();
          this.fresh.clear();
        }
        this.update();
      }),
    );
  }

  sourceOf(problem: string): Source | undefined {
    return this.found.get(problem);
  }

  in(path: string): Source[] {
    return Object.values(this.all()).filter((source) => source.path === path);
  }

  all(): Record<string, Source> {
    return Object.fromEntries([...this.found].flatMap(([id, source]) => (source ? [[id, source]] : [])));
  }

  private readonly update = paced(
    async () => {
      const { engine, overview, isReading } = this.session;
      if (!overview || isReading) return;
      const found = this.found;
      for (const { id, example, severity } of overview.problems.slice(0, MAX_PROBLEMS)) {
        if (severity !== 'fault' || this.fresh.has(id)) continue;
        this.fresh.add(id);
        const blame = await engine.api.blame(example, id).catch(engine.report);
        if (found !== this.found) return;
        found.set(id, blame?.sources[0]);
        this.changed.fire();
      }
    },
    (tookMs) => Math.max(300, Math.min(4 * tookMs, 3000)),
  );
}
