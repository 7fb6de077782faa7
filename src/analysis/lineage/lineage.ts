/** Finds each request's parent from what it holds. Healthy traffic needs only hashes; the rest re-reads prompts. */

import { isReply } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import { extendsText } from '../compare/changes';
import type { Relation } from '../compare/pair';
import type { Turn } from '../turn';
import { continued } from './continued';
import { type KnownTurns, mayBeOne } from './known-turns';
import { fingerprints, openings, resembled } from './resembled';
import { rewritten } from './rewritten';

export interface Link extends Relation {
  parent: Turn;
}

/** How many of a history's newest blocks a later request can be matched by. They survive an edit or a truncation. */
const NEWEST_BLOCKS = 3;

export function findParent(known: KnownTurns, turn: Turn, prompt: Prompt): Link | undefined {
  const earlier = known.texts.stored(turn) ?? predecessor(known, turn, prompt);
  const continues =
    earlier !== undefined && earlier.index >= 0 && earlier.index < turn.index && earlier.isInRunOf(turn);
  const parent = continues ? earlier : opensLike(known, turn, prompt);
  return (
    parent && {
      parent,
      continues: continues || hasGrown(known, parent, turn, prompt),
      intact: isIntact(known, parent, prompt),
    }
  );
}

function predecessor(known: KnownTurns, turn: Turn, prompt: Prompt): Turn | undefined {
  const replied = prompt.blocks.findLastIndex(isReply) + 1;
  return (replied ? continued(known, turn, prompt, replied) : undefined) ?? rewritten(known, turn, prompt, replied);
}

/** Only an agent's first request of a run is compared with the run before. */
function opensLike(known: KnownTurns, turn: Turn, prompt: Prompt): Turn | undefined {
  const inRun = resembled(known, turn, prompt);
  const runBefore = inRun ? undefined : known.runBefore(turn);
  return runBefore ? resembled(known, runBefore, prompt) : inRun;
}

/** A completion's prompt is one text, and its conversation goes on when that text grows. */
function hasGrown(known: KnownTurns, parent: Turn, turn: Turn, prompt: Prompt): boolean {
  if (prompt.length !== 1 || parent.shape.weight >= turn.shape.weight || !mayBeOne(parent, turn)) return false;
  const earlier = known.texts.prompt(parent);
  return earlier !== undefined && extendsText(earlier, prompt);
}

function isIntact(known: KnownTurns, parent: Turn, prompt: Prompt): boolean {
  const { historyBlocks, staticHash } = parent.shape;
  const end = prompt.historyStart + historyBlocks;
  if (staticHash !== prompt.staticHash || end > prompt.length) return false;
  return historyBlocks === 0 || known.twinsAt(parent, prompt, end).includes(parent);
}

/** Lets later requests find this one. */
export function remember(known: KnownTurns, turn: Turn, prompt: Prompt): void {
  const { historyStart, length } = prompt;
  if (length > historyStart) known.rememberHistory(turn, prompt);
  for (let i = Math.max(historyStart, length - NEWEST_BLOCKS); i < length; i++)
    known.byLastBlock.set(turn, prompt.blockAt(i)?.hash ?? 0);
  if (historyStart > 0) known.byStaticPart.set(turn, prompt.staticHash);
  for (const hash of openings(prompt)) known.byOpening.set(turn, hash);
  // A prompt of one text is found by nothing but its fingerprints.
  if (turn.continues && turn.parent?.staticHash === turn.staticHash && length > 1) return;
  for (const hash of fingerprints(prompt)) known.byFingerprint.set(turn, hash);
}
