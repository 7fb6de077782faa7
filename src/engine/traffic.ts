import type { BlameQuery, PromptString } from '../source/types';

/** What blame and the lenses need to know of the logged requests. */
export interface Traffic {
  /** Changes whenever the answers below may. */
  readonly revision: number;
  /** Whether this absolute path is one of the open logs. */
  isLog(path: string): boolean;
  /** A few turns whose prompts stand for everything sent: the newest of each agent and variant, newest first. */
  samples(): number[];
  /** When a turn was sent, if the log says so. Unlike its number, that is the same in every session. */
  timeOf(turn: number): number | undefined;
  /** The strings of a turn's prompt, in prompt order, each with its block in the prompt map. */
  texts(turn: number): (PromptString & { block: number })[];
  /** What differs in this turn or, given a problem, where that problem breaks it. None if no code is to blame. */
  query(turn: number, problem?: string): BlameQuery | undefined;
  /** What an edit at a UTF-16 index of the string at `path` would cost a repeat of this turn. */
  costOfEdit(turn: number, path: string, index: number): { tokens: number; usd: number | null };
  /** A token counter for this turn's model, calibrated on its usage; without a turn, for no model in particular. */
  counter(turn?: number): Promise<(text: string) => number>;
}
