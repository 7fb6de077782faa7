/** The part of the engine's interface that looks at single turns. */

import type { Evidence, Finding } from '../analysis/results';
import type { Usage } from '../providers/call';

/** A turn's id lasts while the same logs stay open. Every answer is `undefined` for an id that names no turn. */
export interface Inspection {
  turn(id: number): TurnDetail | undefined;
  /** Both prompts as text. Without `against`, the turn is compared with its parent. */
  diff(id: number, options?: { against?: number; problem?: string }): PromptDiff | undefined;
  promptMap(id: number): PromptMap | undefined;
}

/** The first byte at which a prompt differs from another. */
export interface Divergence {
  path: string;
  /** Absent where the difference is not inside a string. */
  byte?: number;
  evidence: Evidence;
}

export interface TurnDetail {
  id: number;
  /** Its row. */
  index: number;
  file: string;
  line: number;
  time?: number;
  model: string;
  conversation: number;
  parent?: number;
  hasPrompt: boolean;
  usage: Usage | null;
  /** The simulator's prediction, and the estimated size of a prompt that has no usage. */
  expectedRead: number | null;
  estimatedInput?: number;
  costUsd: number | null;
  uncachedCostUsd: number | null;
  finding?: Finding;
  divergence?: Divergence;
  providerReason?: string;
}

export interface DiffSide {
  turn: number;
  index: number;
  text: string;
  /** The first diverging character in `text`, as UTF-16 offsets. Equal where this side has nothing there. */
  start: number;
  end: number;
}

export interface PromptDiff {
  before: DiffSide;
  after: DiffSide;
  /** Absent when the later prompt only adds to the earlier one; the offsets then mark the first addition. */
  divergence?: Divergence;
  finding?: Finding;
  /** The tokens from the last surviving entry to the end of what could have been read. */
  lostTokens: number;
}

export interface PromptMap {
  blocks: MapBlock[];
  /** Token positions. All but the total and the read of a turn with usage are estimates. */
  total: number;
  read: number | null;
  divergence?: number;
  /** The end of the text that every request of this agent has shared. */
  staticEnd?: number;
}

export interface MapBlock {
  path: string;
  tier: 'tools' | 'system' | 'messages';
  role: string;
  /** A tool's name, or the start of the text. */
  label: string;
  start: number;
  tokens: number;
  breakpoint: boolean;
}
