import type { Problem } from '../../analysis/results';
import type { Blame } from '../../source/types';

export interface ProblemBlame {
  blame: Blame;
  /** By absolute path, the text that each blamed file had when it was blamed. */
  texts: Map<string, string>;
}

interface KeptBlame {
  answer: Promise<ProblemBlame>;
  /** A source file has been edited since, and not saved. */
  edited: boolean;
}

/**
 * The blame of each problem of one session, for the reports, the editor and the lenses. A problem keeps its place
 * while the log grows, so it is blamed again only when the source changes.
 */
export class ProblemBlames {
  private readonly entries = new Map<string, KeptBlame>();
  private readonly commentReasons = new Map<string, string>();

  constructor(
    private readonly find: (problem: Problem) => Promise<ProblemBlame>,
    private readonly onAcceptanceChange: () => void,
  ) {}

  /** The blame in the source as it is now, unsaved edits included. */
  current(problem: Problem): Promise<ProblemBlame> {
    if (this.entries.get(keyOf(problem))?.edited) this.entries.delete(keyOf(problem));
    return this.last(problem);
  }

  /** The blame as it was last found. Lenses ask on every keystroke, and move the places themselves. */
  last(problem: Problem): Promise<ProblemBlame> {
    const entry = this.entries.get(keyOf(problem)) ?? { answer: this.blame(problem), edited: false };
    this.entries.set(keyOf(problem), entry);
    return entry.answer;
  }

  /** The reason in the comment that accepted the problem when it was last blamed. */
  commentReason(problem: Problem): string | undefined {
    return this.commentReasons.get(keyOf(problem));
  }

  sourceEdited(): void {
    for (const entry of this.entries.values()) entry.edited = true;
  }

  sourceSaved(): void {
    this.entries.clear();
  }

  private async blame(problem: Problem): Promise<ProblemBlame> {
    const found = await this.find(problem);
    const reason = found.blame.sources[0]?.accepted;
    if (reason !== this.commentReason(problem)) {
      if (reason === undefined) this.commentReasons.delete(keyOf(problem));
      else this.commentReasons.set(keyOf(problem), reason);
      this.onAcceptanceChange();
    }
    return found;
  }
}

/** Each run has a blame of its own, because it may have run other code. */
function keyOf({ id, runs }: Problem): string {
  return `${id} ${runs.at(-1)}`;
}
