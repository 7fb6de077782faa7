/** Finds each request's parent from what it holds. Healthy traffic needs only hashes; the rest re-reads prompts. */

import { isReply } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import { Kind } from '../memory';
import type { Turn } from '../turn';
import { continued } from './continued';
import type { KnownTurns } from './known-turns';
import { fingerprints, openings, resembled } from './resembled';
import { rewritten } from './rewritten';

/** A request's parent, and how the two are related. */
export interface Link {
  parent: Turn;
  /** The request carries the parent's conversation on. Otherwise it starts a new one of the same agent. */
  continues: boolean;
  /** The request begins with all that the parent sent. */
  intact: boolean;
}

export function findParent(known: KnownTurns, turn: Turn, prompt: Prompt): Link | undefined {
  const replied = prompt.blocks.findLastIndex(isReply) + 1;
  const earlier =
    known.texts.stored(turn) ??
    (replied ? continued(known, turn, prompt, replied) : undefined) ??
    rewritten(known, turn, prompt, replied);
  const continues = earlier !== undefined && earlier.index >= 0 && earlier.index < turn.index;
  const parent = continues ? earlier : resembled(known, prompt);
  return parent && { parent, continues, intact: isIntact(known, parent, prompt) };
}

function isIntact(known: KnownTurns, parent: Turn, prompt: Prompt): boolean {
  const end = prompt.historyStart + parent.historyBlocks;
  if (parent.staticHash !== prompt.staticHash || end > prompt.length) return false;
  return parent.historyBlocks === 0 || known.twinsAt(prompt, end).includes(parent);
}

/** Lets later requests find this one. */
export function remember(known: KnownTurns, turn: Turn, prompt: Prompt): void {
  const { blocks, historyStart, length } = prompt;
  if (length > historyStart) turn.twin = known.set(Kind.history, prompt.hashAt(length), turn);
  // The newest blocks are the ones that survive an edit or a truncation.
  for (let i = Math.max(historyStart, length - 3); i < length; i++)
    known.set(Kind.lastBlock, blocks[i]?.hash ?? 0, turn);
  if (historyStart > 0) known.set(Kind.staticPart, prompt.staticHash, turn);
  for (const hash of openings(prompt)) known.set(Kind.opening, hash, turn);
  if (turn.continues && turn.parent?.staticHash === turn.staticHash) return;
  for (const hash of fingerprints(prompt)) known.set(Kind.fingerprint, hash, turn);
}
