import type { Prompt } from '../../providers/prompt';

/** Where the server stops rendering earlier thinking, because the blocks from `newFrom` on bring a new user turn. */
export function droppedThinkingAt(prompt: Prompt, newFrom: number): number | undefined {
  if (!prompt.rules.dropsThinking || !bringsUserTurn(prompt, newFrom)) return undefined;
  let first: number | undefined;
  for (let index = newFrom - 1; index >= 0 && !startsUserTurn(prompt, index); index--)
    if (prompt.blockAt(index)?.kind === 'thinking') first = index;
  return first;
}

export function bringsUserTurn(prompt: Prompt, newFrom: number): boolean {
  for (let index = newFrom; index < prompt.length; index++) if (startsUserTurn(prompt, index)) return true;
  return false;
}

function startsUserTurn(prompt: Prompt, index: number): boolean {
  const block = prompt.blockAt(index);
  return block?.role === 'user' && block.kind === 'text';
}
