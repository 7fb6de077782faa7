import type { Prompt } from '../../providers/prompt';
import { cacheModelOf } from '../cache/models';
import type { Scale } from '../cache/scale';
import { LEAST_FAULT, LEAST_LOSS } from '../thresholds';
import type { Turn } from '../turn';

/** The words of a command that name its program, as in `node agent.js`. The rest are its inputs. */
const PROGRAM_WORDS = 2;

/** Whether two turns come from different runs of the same program and the same source. */
export function isRerun({ facts: { run: a } }: Turn, { facts: { run: b } }: Turn): boolean {
  if (!a?.sourceVersion || a.id === b?.id || a.sourceVersion !== b?.sourceVersion) return false;
  const [first, second] = [a, b].map(({ folder, command = [] }) => [folder, ...command.slice(0, PROGRAM_WORDS)].join());
  return first === second;
}

/**
 * Whether a request that breaks with its parent was read whole all the same. An earlier run then sent the very same
 * request, as a program with fixed inputs does, and the break would show again with any other input.
 */
export function isPrewarmed(turn: Turn, parent: Turn, prompt: Prompt, scale: Scale): boolean {
  const { pass: usage, facts, shape } = turn;
  if (!facts.run || !usage?.cacheRead || usage.cacheWrite > 0 || !turn.isInRunOf(parent)) return false;
  if (!turn.diverges && shape.scope === parent.shape.scope) return false;
  // Token positions are estimates, so a read may pass the prediction by a little without any help.
  if (usage.cacheRead - (turn.expectedRead ?? 0) <= LEAST_FAULT + prompt.rules.step) return false;
  const whole = cacheModelOf(prompt.rules).readBefore(prompt, scale, prompt.length, prompt.weightAt(prompt.length));
  return whole - usage.cacheRead < LEAST_LOSS;
}
