import { chain, hashText } from '../../common/hash';
import { type Block, isReply } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import { wholeWeight } from '../cache/size';
import { resemblance } from '../compare/overlap';
import { longestLine } from '../compare/text';
import type { Turn } from '../turn';
import type { KnownTurns } from './known-turns';

/** A smaller block is not worth finding a likeness for. */
const FINGERPRINT_WEIGHT = 200;
/** How many characters of a long text make one fingerprint. */
const SAMPLE = 160;
/** How many of the opening blocks of the history may give a fingerprint. */
const OPENING_BLOCKS = 4;

/** The newest turn of the asker's run that starts as this prompt does, or nearly. */
export function resembled(known: KnownTurns, asker: Turn, prompt: Prompt): Turn | undefined {
  const [sameOpening, sameStatic] = openings(prompt).map((hash) => known.byOpening.get(asker, hash));
  if (sameOpening) return sameOpening;
  const smallHistory = prompt.weightAt(prompt.length) - prompt.weightAt(prompt.historyStart) < FINGERPRINT_WEIGHT;
  if (sameStatic && smallHistory) return sameStatic;

  const otherScope = prompt.historyStart > 0 ? known.byStaticPart.get(asker, prompt.staticHash) : undefined;
  const alike = fingerprints(prompt).map((hash) => known.byFingerprint.get(asker, hash));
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
  for (let i = 0; i < Math.min(prompt.length, prompt.historyStart + OPENING_BLOCKS); i++) {
    const block = prompt.blockAt(i);
    if (!block || isReply(block)) break;
    if (block.kind === 'tool') tools += block.hash % 2 ** 32;
    else if (i < prompt.historyStart) system = block.weight > (system?.weight ?? 0) ? block : system;
    else message = block.weight > (message?.weight ?? FINGERPRINT_WEIGHT) ? block : message;
  }
  if (wholeWeight(prompt) < prompt.rules.minimum / 2) return hashes;
  if (tools) hashes.push(tools);
  for (const block of [system, message, prompt.parts.trailing?.[0]]) {
    if (!block) continue;
    const text = block.content;
    if (typeof text !== 'string' || text.length < 2 * SAMPLE) hashes.push(block.hash);
    else hashes.push(...[text.slice(0, SAMPLE), text.slice(-SAMPLE), longestLine(text).slice(0, SAMPLE)].map(hashText));
  }
  return hashes;
}
