import type { Turn } from '../../analysis/turn';
import type { Blame } from '../../source/types';
import type { Session } from '../session';
import type { ComparedRun } from './compare';
import type { ProblemBlames } from './problem-blames';
import type { BlamedProblem, Filter, ListedProblem } from './types';

const nobody: Blame = { sources: [], tied: 0 };

/** A session's problems, with what the workspace adds to them: their sources, and whether they are accepted. */
export class ProblemLists {
  /** `reasons` come from the project files. There are no `blames` without a workspace. */
  constructor(
    private readonly session: Session,
    private readonly reasons: ReadonlyMap<string, string>,
    private readonly blames: ProblemBlames | undefined,
  ) {}

  listed(filter: Filter | undefined): ListedProblem[] {
    return this.session.summary
      .filtered(filter)
      .problems()
      .map((problem) => this.withAcceptance(problem));
  }

  async blamed(
    filter: Filter | undefined,
    { limit, id }: { limit?: number; id?: string } = {},
  ): Promise<BlamedProblem[]> {
    const problems = this.session.summary.filtered(filter).problems();
    const blamed: BlamedProblem[] = [];
    for (const problem of problems.filter((one) => id === undefined || one.id === id).slice(0, limit)) {
      const { sources, tied, fix, changedFiles } = (await this.blames?.current(problem))?.blame ?? nobody;
      const example = this.session.store.index.turns[problem.example] as Turn;
      blamed.push({
        ...this.withAcceptance(problem),
        source: sources[0] ?? null,
        alternatives: sources.slice(1, tied),
        fix,
        changedFiles,
        seenAt: this.session.summary.logLineOf(example),
      });
    }
    return blamed;
  }

  async compared(filter: Filter): Promise<ComparedRun> {
    const summary = this.session.summary.filtered(filter);
    const ids = new Set(summary.turns.map((turn) => summary.ledger.runOf(turn)));
    const run = ids.size === 1 ? this.session.summary.runs().find(({ id }) => ids.has(id)) : undefined;
    return { run, summary, problems: await this.blamed(filter) };
  }

  private withAcceptance(problem: ListedProblem): ListedProblem {
    const [inComment, inFile] = [this.blames?.commentReasons.get(problem.id), this.reasons.get(problem.id)];
    if (inComment !== undefined) return { ...problem, accepted: { reason: inComment, by: 'comment' } };
    return inFile === undefined ? problem : { ...problem, accepted: { reason: inFile, by: 'project-file' } };
  }
}
