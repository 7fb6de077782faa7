import type { Inspection } from './inspection';
import { Inspector } from './inspector';
import type { Session } from './session';

/** Answers questions about single turns, for whichever session is open. */
export function inspectionOf(current: () => Session): Inspection {
  const inspector = () => new Inspector(current().store, current().money);
  /** A turn that has been read but not yet analysed has nothing to show. */
  const turnOf = (id: number | undefined) => {
    const turn = id === undefined ? undefined : current().store.index.turns[id];
    return turn && turn.index >= 0 ? turn : undefined;
  };
  return {
    turn(id) {
      const turn = turnOf(id);
      return turn && inspector().detail(turn);
    },
    diff(id, options) {
      const turn = turnOf(id);
      return turn && inspector().diff(turn, turnOf(options?.against), options?.problem);
    },
    promptMap(id) {
      const turn = turnOf(id);
      return turn && inspector().map(turn);
    },
  };
}
