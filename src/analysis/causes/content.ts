import { traits } from '../../common/causes';
import { isReply } from '../../providers/block';
import { droppedThinkingAt } from '../cache/thinking';
import type { Change } from '../compare/changes';
import { textPlaceOf } from '../compare/place';
import type { Obstacle } from '../verdict';
import { isRollingSummary } from './design';
import { type Check, type Checks, ceilingAt, type PromptMiss } from './miss';
import { replyChanged } from './reply';

/** Text that is sent once and then dropped takes no more than this many blocks at the end of a prompt. */
const PASSING_BLOCKS = 2;

/** Text that differs from the parent's. */
const contentChanged: Check = (miss) =>
  miss.pair.allChanges.flatMap((change): Obstacle[] => {
    const { pair, scale } = miss;
    const ceiling = ceilingAt(miss, change.position, change.weight);
    if (!miss.matters(ceiling)) return [];
    const described = describe(miss, change);
    const { cause, path, byte, evidence } = described;
    const obstacle: Obstacle = { cause, ceiling, evidence, path, byte, place: textPlaceOf(change, described, pair) };
    if (cause === 'compaction') return [obstacle];
    if (isMisplacedBreakpoint(miss, change, ceiling)) return [{ ...obstacle, cause: 'breakpoint-misplaced' }];
    // A new conversation's first message is meant to differ. It is at fault only if static text follows it.
    const opens = !pair.link.continues && change.tier === 'messages';
    if (opens && !miss.matters(scale.atWeight(change.weight) + miss.neverCached)) return [];
    if (!traits[cause].needsHistory) return [obstacle];

    // Near the start of a history, several blocks that become one look like a dropped exchange.
    if (miss.retold > 0) obstacle.cause = 'history-edited';
    if (miss.moved > 0) Object.assign(evidence, { variant: miss.retold > 0 ? 'retold' : 'moved', count: miss.moved });
    const tokens = miss.trimmed;
    const unchanged = miss.model.usesBreakpoints ? scale.at(change.position) : ceiling;
    if (tokens > 0) obstacle.trim = { tokens, unchanged };
    return [obstacle];
  });

function describe(miss: PromptMiss, change: Change) {
  const described = miss.pair.describe(change);
  if (described.cause !== 'compaction' || !isRollingSummary(miss)) return described;
  const evidence = { ...described.evidence, variant: 'rolling' as const };
  return { ...described, cause: 'history-truncated' as const, evidence };
}

/** Whether it is mostly the unchanged text before the change that is lost, for want of a breakpoint between the two. */
function isMisplacedBreakpoint(miss: PromptMiss, change: Change, ceiling: number): boolean {
  const { prompt, pair, scale, ideal, model } = miss;
  const { position, earlierPosition, tier } = change;
  if (!model.usesBreakpoints || prompt.parts.approximate || prompt.lastBreakpoint <= position || tier === 'tools')
    return false;
  if (tier === 'system') {
    const blockStart = scale.at(position);
    return blockStart - Math.max(ceiling, scale.at(prompt.startOf('system'))) > ideal - blockStart;
  }
  const at = scale.atWeight(change.weight);
  if (at - ceiling <= ideal - miss.neverCached - at) return false;
  if (!pair.link.continues) return true;
  // In a conversation, that is a last block which is sent once and then dropped.
  const rest = pair.earlier.blocks.slice(earlierPosition);
  if (rest.length > PASSING_BLOCKS || rest.some(isReply) || pair.rewrites(change)) return false;
  // A block that gives way to a stub, in a message that stays, was edited.
  return rest.length < 2 || prompt.blockAt(position + 1)?.hash !== rest[1]!.hash;
}

/** Thinking that the server leaves out, whatever the request sends. */
const thinkingDropped: Check = (miss) => {
  const { prompt, parent, pair } = miss;
  const newFrom = prompt.historyStart + parent.shape.historyBlocks;
  const position = pair.link.continues ? droppedThinkingAt(prompt, newFrom) : undefined;
  if (position === undefined) return [];
  return [
    {
      cause: 'history-edited',
      noteReason: 'unavoidable',
      ceiling: ceilingAt(miss, position),
      path: prompt.locate(position).content,
      evidence: { variant: 'thinking', tier: 'messages' },
    },
  ];
};

export const textChecks: Checks = { visible: [contentChanged, replyChanged], inferred: [thinkingDropped] };
