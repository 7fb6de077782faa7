import { blame, blameTexts } from '../source/blame';
import type { Blame } from '../source/types';
import type { Workspace } from '../source/workspace';
import type { Traffic } from './traffic';

/** Who wrote this turn's divergence or, given a problem, that problem's break in this turn. */
export async function blameTurn(
  workspace: Workspace,
  traffic: Traffic,
  turn: number,
  problem?: string,
): Promise<Blame> {
  const query = traffic.query(turn, problem);
  return query ? blame(workspace, query) : { sources: [], tied: 0 };
}

/** Who wrote a block of the prompt map. */
export function blameBlock(workspace: Workspace, traffic: Traffic, turn: number, block: number): Promise<Blame> {
  const texts = traffic.texts(turn);
  return blameTexts(
    workspace,
    texts.filter((text) => text.block === block),
    texts,
  );
}
