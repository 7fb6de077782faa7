import { chain, hashText } from '../../common/hash';
import { type Block, isReply } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import { resemblance } from '../compare/overlap';
import { Kind } from '../memory';
import type { Turn } from '../turn';
import type { KnownTurns } from './known-turns';

/** A smaller block is not worth finding a likeness for. */
const FINGERPRINT_WEIGHT = 200;
/** How much of a long text is searched for a telling line. */
const SEARCHED = 16_384;

/** The newest turn that starts as this one does, or nearly. */
export function resembled(known: KnownTurns, prompt: Prompt): Turn | undefined {
  const [sameOpening, sameStatic] = openings(prompt).map((hash) => known.get(Kind.opening, hash));
  if (sameOpening) return sameOpening;
  const smallHistory = prompt.weightAt(prompt.length) - prompt.weightAt(prompt.historyStart) < FINGERPRINT_WEIGHT;
  if (sameStatic && smallHistory) return sameStatic;

  const otherScope = prompt.historyStart > 0 ? known.get(Kind.staticPart, prompt.staticHash) : undefined;
  const alike = fingerprints(prompt).map((hash) => known.get(Kind.fingerprint, hash));
  const candidates = [sameStatic ?? otherScope, ...alike].filter((one, i, all) => one && all.indexOf(one) === i);
  if (candidates.length === 1 && (sameStatic ?? otherScope)) return sameStatic ?? otherScope;
  let best: Turn | undefined;
  let most = 0;
  for (const candidate of candidates) {
    const earlier = candidate && known.texts.prompt(candidate);
    const shared = earlier ? resemblance(earlier, prompt) : 0;
    if (shared > most) [best, most] = [candidate, shared];
  }
  return best;
}

/** The cache keys of the prompt up to its first message, and up to the end of its static part. */
export function openings(prompt: Prompt): number[] {
  const { historyStart, length } = prompt;
  const first = chain(prompt.scope, prompt.contentAt(Math.min(length, historyStart + 1)));
  return historyStart > 0 ? [first, chain(prompt.scope, prompt.staticHash)] : [first];
}

/** Hashes of parts of the opening, of which one is likely to survive a changed value or a changed order. */
export function fingerprints(prompt: Prompt): number[] {
  const hashes: number[] = [];
  let tools = 0;
  let system: Block | undefined;
  let message: Block | undefined;
  for (let i = 0; i < Math.min(prompt.length, prompt.historyStart + 4); i++) {
    const block = prompt.blocks[i];
    if (!block || isReply(block)) break;
    if (block.kind === 'tool') tools += block.hash % 2 ** 32;
    else if (i < prompt.historyStart) system = block.weight > (system?.weight ?? 0) ? block : system;
    else message = block.weight > (message?.weight ?? FINGERPRINT_WEIGHT) ? block : message;
  }
  if (prompt.weightAt(prompt.length) < prompt.rules.minimum / 2) return hashes;
  if (tools) hashes.push(tools);
  for (const block of [system, message]) {
    if (!block) continue;
    const text = block.content;
    if (typeof text !== 'string' || text.length < 400) hashes.push(block.hash);
    else
      hashes.push(hashText(text.slice(0, 160)), hashText(text.slice(-160)), hashText(longestLine(text).slice(0, 160)));
  }
  return hashes;
}

function longestLine(text: string): string {
  let [start, length] = [0, 0];
  for (let from = 0; from < Math.min(text.length, SEARCHED); ) {
    const end = (text.indexOf('\n', from) + 1 || text.length + 1) - 1;
    if (end - from > length) [start, length] = [from, end - from];
    from = end + 1;
  }
  return text.slice(start, start + length);
}
