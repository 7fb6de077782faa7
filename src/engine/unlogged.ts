import type { Turn } from '../analysis/turn';
import type { Origin, StatedTotal } from '../formats/types';

/** Tokens that a log's own total has, and that none of the open logs has a request for. */
export interface UnloggedUsage {
  /** Where the total is. */
  file: string;
  line: number;
  input: number;
  /** The log's total of input tokens. */
  statedInput: number;
}

/** Compares the totals that logs state with the requests that they hold. */
export class StatedTotals {
  /** The latest total of each session. */
  private readonly totals = new Map<string, StatedTotal & Pick<Origin, 'file' | 'line'>>();

  add(total: StatedTotal, { file, line }: Pick<Origin, 'file' | 'line'>): void {
    if (total.input > (this.totals.get(total.session)?.input ?? 0))
      this.totals.set(total.session, { ...total, file, line });
  }

  unlogged(turns: readonly Turn[]): UnloggedUsage[] {
    if (this.totals.size === 0) return [];
    // A recording beside the transcript has the missing calls too. They name no session, but continue one.
    const sessions = new Map<number, string>();
    const logged = new Map<string, number>();
    for (const { facts, conversation, order } of turns) {
      const session = facts.conversation?.replace(/[/#].*/, '') ?? sessions.get(conversation);
      const total = session === undefined ? undefined : this.totals.get(session);
      if (!total) continue;
      sessions.set(conversation, total.session);
      if (order <= total.until || facts.conversation === undefined)
        logged.set(total.session, (logged.get(total.session) ?? 0) + (facts.usage?.input ?? 0));
    }
    return [...this.totals.values()].flatMap(({ session, input: statedInput, file, line }) => {
      const input = statedInput - (logged.get(session) ?? 0);
      return input > 0 ? [{ file: file.path, line, input, statedInput }] : [];
    });
  }
}
