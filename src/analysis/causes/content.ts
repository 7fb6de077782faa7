import { isReply } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import { type Change, rewrites } from '../compare/changes';
import type { Obstacle } from '../turn';
import { type Check, ceilingAt, type Miss } from './miss';

/** Text that differs from the parent's. */
export const contentChanged: Check = (miss) =>
  miss.pair.allChanges.flatMap((change): Obstacle[] => {
    const { pair, scale } = miss;
    const ceiling = ceilingAt(miss, change.position, change.weight);
    if (!miss.matters(ceiling)) return [];
    const described = pair.describe(change);
    if (described.cause === 'compaction') return [{ ...described, severity: 'note', ceiling }];
    if (isMisplacedBreakpoint(miss, change, ceiling))
      return [{ ...described, cause: 'breakpoint-misplaced', severity: 'fault', ceiling }];
    // A new conversation's first message is meant to differ. It is at fault only if static text follows it.
    const opens = !pair.link.continues && change.tier === 'messages';
    if (opens && !miss.matters(scale.atWeight(change.weight))) return [];
    return [{ ...described, severity: isFix(miss, described) ? 'note' : 'fault', ceiling }];
  });

/** Whether it is mostly the unchanged text before the change that is lost, for want of a breakpoint between the two. */
function isMisplacedBreakpoint({ prompt, pair, scale, ideal }: Miss, change: Change, ceiling: number): boolean {
  const { position, tier } = change;
  const last = prompt.markedEnd;
  if (prompt.rules.writes === 'anywhere' || prompt.parts.approximate || last <= position || tier === 'tools')
    return false;
  const at = scale.atWeight(change.weight);
  if (tier === 'system')
    return scale.at(position) - Math.max(ceiling, scale.at(prompt.startOf('system'))) > ideal - scale.at(position);
  if (at - ceiling <= ideal - at) return false;
  if (!pair.link.continues) return true;
  // In a conversation, that is a last block which is sent once and then dropped.
  const wasLast =
    pair.earlier.length - change.earlierPosition <= 2 &&
    pair.earlier.blocks.slice(change.earlierPosition).every((one) => !isReply(one));
  return wasLast && !rewrites(change);
}

/** The first run after a changing value was taken out misses once more, and that is no new fault. */
function isFix({ parent, pair }: Miss, { cause, path }: Pick<Obstacle, 'cause' | 'path'>): boolean {
  const wasVolatile = parent.verdict?.obstacles.some((one) => one.cause.startsWith('volatile') && one.path === path);
  return !pair.link.continues && cause === 'system-changed' && wasVolatile === true;
}

/** Where the server stops rendering earlier thinking, because this request brings a new user turn. */
export function droppedThinkingAt({ rules, blocks }: Prompt, parentEnd: number): number | undefined {
  const startsTurn = (index: number) => blocks[index]?.role === 'user' && blocks[index]?.kind === 'text';
  if (!rules.dropsThinking || !blocks.some((_, index) => index >= parentEnd && startsTurn(index))) return undefined;
  let first: number | undefined;
  for (let index = parentEnd - 1; index >= 0 && !startsTurn(index); index--)
    if (blocks[index]?.kind === 'thinking') first = index;
  return first;
}

export const thinkingDropped: Check = (miss) => {
  const { prompt, parent, pair } = miss;
  const position = pair.link.continues
    ? droppedThinkingAt(prompt, prompt.historyStart + parent.historyBlocks)
    : undefined;
  if (position === undefined) return [];
  const evidence = { variant: 'thinking', tier: 'messages' } as const;
  return [
    {
      cause: 'history-edited',
      severity: 'note',
      ceiling: ceilingAt(miss, position),
      path: prompt.locate(position).content,
      evidence,
    },
  ];
};
