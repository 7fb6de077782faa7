import type { Turn } from '../analysis/turn';
import type { Inspection, Viewpoint } from './inspection';
import { Inspector } from './inspector';
import { indented } from './log-line';
import type { Session } from './session';

/** Answers questions about single turns, for whichever session is open. */
export function inspectionOf(current: () => Session): Inspection {
  /** A turn that has been read but not yet analysed has nothing to show. */
  const turnOf = (id: number | undefined) => {
    const turn = id === undefined ? undefined : current().store.index.turns[id];
    return turn && turn.index >= 0 ? turn : undefined;
  };
  const inspect =
    <Answer>(ask: (inspector: Inspector, turn: Turn, against?: Turn, problem?: string) => Answer) =>
    (id: number, { against, problem }: Viewpoint = {}) => {
      const { store, money, summary } = current();
      const turn = turnOf(id);
      return turn && ask(new Inspector(store, money, summary.ledger), turn, turnOf(against), problem);
    };

  return {
    turn: inspect((inspector, ...args) => inspector.detail(...args)),
    diff: inspect((inspector, turn, against, problem) => inspector.diff(turn, against, problem)),
    promptMap: inspect((inspector, ...args) => inspector.map(...args)),
    turnKey(id) {
      const turn = turnOf(id);
      return turn && current().store.index.keyOf(turn);
    },
    turnWithKey: (key) => current().store.index.turnWithKey(key)?.id,
    record(id) {
      const turn = turnOf(id);
      const origin = turn && current().store.index.originOf(turn);
      const found = origin?.locate();
      if (!origin || !found) return undefined;
      const { path, text } = found;
      return { file: path ?? origin.file.path, line: origin.line, isInPlace: path !== undefined, text: indented(text) };
    },
    fits(id, filter) {
      const turn = turnOf(id);
      return turn !== undefined && current().summary.filtered(filter).turns.includes(turn);
    },
    requestNumber(id, { runs }) {
      const { summary } = current();
      const turn = turnOf(id);
      if (!turn || !runs) return turn && turn.index + 1;
      return summary.filtered({ runs: [summary.ledger.runOf(turn)] }).turns.indexOf(turn) + 1;
    },
    nextBreak(from, direction, filter) {
      const { summary } = current();
      const { turns } = summary.filtered(filter);
      const inOrder = direction > 0 ? turns : turns.toReversed();
      const start = turnOf(from)?.index;
      const isAhead = ({ index }: Turn) => start === undefined || (index - start) * direction > 0;
      for (const severity of ['fault', 'note']) {
        const isBreak = (turn: Turn) => summary.ledger.finding(turn)?.severity === severity;
        const found = inOrder.find((turn) => isAhead(turn) && isBreak(turn)) ?? inOrder.find(isBreak);
        if (found) return found.id;
      }
      return undefined;
    },
  };
}
