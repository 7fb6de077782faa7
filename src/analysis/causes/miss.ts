import type { Prompt } from '../../providers/prompt';
import type { Rules } from '../../providers/rules';
import type { Entry } from '../cache/entry';
import type { CacheModel } from '../cache/model';
import type { Scale } from '../cache/scale';
import type { Pair } from '../compare/pair';
import type { KnownTurns } from '../lineage/known-turns';
import type { Guess } from '../results';
import type { Turn } from '../turn';
import type { Obstacle } from '../verdict';

/** A request that may have read less than it could have, as its usage shows it. */
export interface Suspect {
  turn: Turn;
  parent: Turn;
  /** The last request known to have sent the parent's static prefix. It is later where prompts were left unread. */
  lastSender: Turn;
  rules: Rules;
  model: CacheModel;
  read: number;
  /** `read` is the simulator's, as the log has no figure, or one that only an earlier run explains. */
  predicted: boolean;
  /** What this model and endpoint have shown so far: any use of a cache, or else how many misses. */
  endpoint: { hasCached: boolean; misses: number };
}

/** How a prompt's copy of the parent's reply differs from the reply itself. */
export interface ChangedReply extends Pick<Obstacle, 'evidence' | 'path' | 'byte'> {
  /** Where the copy ends, in blocks. */
  end: number;
  /** The weight of the prompt before the difference. */
  weight: number;
  /** Set where the server might have made the same change itself. */
  isDoubtful?: boolean;
}

/** What the log adds where it has both prompts. */
export interface Prompts {
  prompt: Prompt;
  pair: Pair;
  scale: Scale;
  known: KnownTurns;
  changedReply: ChangedReply | undefined;
  /** The longest entry on the prompt's prefix, even if that has expired or is out of reach. */
  longest: () => Entry | undefined;
}

/** What a well-built request would have read. */
export interface Measure {
  /** The part of this prompt that was sent before, and so could have been read. */
  ideal: number;
  /** What would have been read had the history only grown. It is more where messages were dropped or shortened. */
  undisturbed: number;
  /** The part of `ideal` that the parent sent in another place, and the part in a field that is never cached. */
  moved: number;
  neverCached: number;
  /** The part of `moved` that was tool results, and is now plain text. */
  retold: number;
  /** What the parent sent and this request leaves out of its history. */
  trimmed: number;
}

export interface Miss extends Suspect, Measure {
  /** Whether stopping at this many tokens is by itself a loss to count. */
  matters(ceiling: number): boolean;
}

export type PromptMiss = Miss & Prompts;

/** Looks for one cause, or for a few that exclude one another. */
export type Check<M = PromptMiss> = (miss: M) => Obstacle[];

/** The checks of one family of causes. */
export interface Checks {
  /** For what the requests themselves show. They explain small losses too. */
  visible: Check[];
  /** For what can only be inferred from a large loss. */
  inferred: Check[];
}

/** What is still read when the prompt changes at a block, this far into its weight. */
export function ceilingAt(
  { prompt, scale, model }: PromptMiss,
  block: number,
  weight = prompt.weightAt(block),
): number {
  return model.readBefore(prompt, scale, block, weight);
}

/** Records that an obstacle rests on a guess. */
export function assume(obstacle: Obstacle, guess: Guess): Obstacle {
  const { evidence } = obstacle;
  if (!evidence.assumed?.includes(guess)) evidence.assumed = [...(evidence.assumed ?? []), guess];
  return obstacle;
}

/** Records that the loss itself rests on a guess, which makes the obstacle a note of unknown cost. */
export function doubt(obstacle: Obstacle, guess: Guess): Obstacle {
  obstacle.noteReason = 'doubtful';
  obstacle.evidence.doubtful = true;
  return assume(obstacle, guess);
}
