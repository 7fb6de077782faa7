/** The part of the engine's interface that looks at single turns. */

import type { Evidence, Finding } from '../analysis/results';
import type { Bytes, Utf16Units } from '../common/units';
import type { Usage } from '../providers/call';
import type { Filter, LogLine } from './reports/types';

/** A turn's id lasts while the same logs stay open. Every answer is `undefined` for an id that names no turn. */
export interface Inspection {
  turn(id: number, viewpoint?: Viewpoint): TurnDetail | undefined;
  /** Both prompts as text. */
  diff(id: number, viewpoint?: Viewpoint): PromptDiff | undefined;
  promptMap(id: number, viewpoint?: Viewpoint): PromptMap | undefined;
  /** A name for the turn that still holds when the logs are opened again, unlike its id. */
  turnKey(id: number): string | undefined;
  turnWithKey(key: string): number | undefined;
  /** The turn's record in its log. There is none once that log was cut short, rewritten or deleted. */
  record(id: number): LoggedRecord | undefined;
  fits(id: number, filter: Filter): boolean;
  /** The number that users see, from 1. Where the filter chooses runs, each run's requests are counted by themselves. */
  requestNumber(id: number, filter: Filter): number | undefined;
  /** The nearest fault in that direction among the filter's turns or, with no fault, the nearest note. It wraps round. */
  nextBreak(from: number | undefined, direction: 1 | -1, filter: Filter): number | undefined;
}

/** By default, a turn is compared with its parent, at the first place where the cache broke. */
export interface Viewpoint {
  /** The id of another turn to compare it with. */
  against?: number;
  /** The id of the problem to look at, where the turn has several. */
  problem?: string;
}

export interface LoggedRecord extends LogLine {
  /** Whether `file` still has the record on `line`. */
  isInPlace: boolean;
  /** Indented, for reading. */
  text: string;
}

/** The first byte at which a prompt differs from another. */
export interface Divergence {
  path: string;
  /** Absent where the difference is not inside a string. */
  byte?: Bytes;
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
  /** The first diverging character in `text`. Equal where this side has nothing there. */
  start: Utf16Units;
  end: Utf16Units;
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
