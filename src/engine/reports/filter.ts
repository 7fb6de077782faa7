import type { Ledger } from '../../analysis/ledger/ledger';
import type { Turn } from '../../analysis/turn';
import type { Filter } from './types';

export function isEmpty(filter: Filter): boolean {
  return Object.values(filter).every((value) => value === undefined);
}

/** The turns that fit a filter. `conversation` is the number of the conversation that the filter names by its key. */
export function filterTurns(
  turns: readonly Turn[],
  filter: Filter,
  ledger: Ledger,
  conversation: number | undefined,
): Turn[] {
  const { runs, model, cause, since, until } = filter;
  return turns.filter((turn) => {
    const time = turn.facts.time ?? Number.NaN;
    return (
      (runs === undefined || runs.includes(ledger.runOf(turn))) &&
      (model === undefined || turn.facts.route.model === model) &&
      (filter.conversation === undefined || turn.conversation === conversation) &&
      (cause === undefined || ledger.hasCause(turn, cause)) &&
      (since === undefined || time >= since) &&
      (until === undefined || time < until)
    );
  });
}
