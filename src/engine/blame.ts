import type { Blame } from '../source/types';
import type { Workspace } from '../source/workspace';
import type { Traffic } from './traffic';

/** Who wrote this turn's divergence or, given a problem, that problem's break in this turn. */
export async function blameTurn(
  _workspace: Workspace,
  _traffic: Traffic,
  _turn: number,
  _problem?: string,
): Promise<Blame> {
  return { sources: [], tied: 0 };
}

/** Who wrote a block of the prompt map. */
export async function blameBlock(
  _workspace: Workspace,
  _traffic: Traffic,
  _turn: number,
  _block: number,
): Promise<Blame> {
  return { sources: [], tied: 0 };
}
