import { changesKey } from '../common/key-causes';
import type { Problem, TurnDetail } from '../engine/api';
import { host } from './connection';

let latest: object | undefined;

export function hasDiff(turn: TurnDetail): boolean {
  return turn.hasPrompt && turn.parent !== undefined;
}

/**
 * What one click opens: the diff and the source where something changed, the source alone for any other fault that
 * has one, and otherwise nothing. With `anyDiff`, a request that only appends opens its diff too.
 */
export async function reveal(id: number, options: { problem?: Problem; anyDiff?: boolean }): Promise<void> {
  const { problem, anyDiff } = options;
  const target = { turn: id, problem: problem?.id };
  latest = target;
  const turn = await host.turn(id);
  if (!turn || latest !== target) return;
  const finding = problem ?? turn.finding;
  const diverges = problem ? problem.path !== undefined : turn.divergence !== undefined;
  if (hasDiff(turn) && (anyDiff || diverges || changesKey(finding))) return host.showDivergence(target);
  if (finding?.severity !== 'fault') return;
  const { sources } = await host.blame(target);
  if (sources.length > 0 && latest === target) await host.showSource(target);
}
