import type { Prompt } from '../../providers/prompt';

/** Whether the block before this position and the one after it are one position to the look-back. */
function joined({ blocks, rules }: Prompt, position: number): boolean {
  const [before, after] = [blocks[position - 1], blocks[position]];
  // GPT's look-back counts only the ends of messages that the model did not write.
  if (rules.writes === 'markers-and-end') return before?.role === 'assistant' || before?.role === after?.role;
  return (
    rules.joinsToolRuns === true && before?.kind === after?.kind && (after?.kind === 'call' || after?.kind === 'result')
  );
}

/** The first position that the look-back from a breakpoint tests. */
export function reach(prompt: Prompt, end: number): number {
  let position = end;
  for (let tested = 1; position > 1 && tested < prompt.rules.lookback; ) if (!joined(prompt, --position)) tested++;
  return position;
}

/** How many look-back positions lie between two ends. */
export function distance(prompt: Prompt, from: number, to: number): number {
  let count = 0;
  for (let position = from; position < to; position++) if (!joined(prompt, position)) count++;
  return count;
}
