import type { Turn } from '../turn';

/** The words of a command that name its program, as in `node agent.js`. The rest are its inputs. */
const PROGRAM_WORDS = 2;

/** Whether two turns come from different runs of the same program and the same source. */
export function isRerun({ facts: { run: a } }: Turn, { facts: { run: b } }: Turn): boolean {
  if (!a?.sourceVersion || a.id === b?.id || a.sourceVersion !== b?.sourceVersion) return false;
  const [first, second] = [a, b].map(({ folder, command = [] }) => [folder, ...command.slice(0, PROGRAM_WORDS)].join());
  return first === second;
}
