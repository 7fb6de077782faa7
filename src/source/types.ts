import type { Cause } from '../common/causes';

/** A position in a source file. Lines count from 1; columns are UTF-16 units from 0. */
export interface SourceRange {
  /** An absolute path. */
  path: string;
  /** The path relative to its workspace folder, with forward slashes. */
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

/**
 * How to accept a volatile value: insert `prefix + reason + suffix` at this position. The two hold the comment's syntax,
 * indentation and line break, and the position is one where the prompt stays as it is.
 */
export interface Acceptance {
  line: number;
  column: number;
  prefix: string;
  suffix: string;
}

/** A place that may have written a divergence. */
export interface Source extends SourceRange {
  confidence: 'high' | 'medium' | 'low';
  /** Whether it holds a changing value, changed literal text, or the code that builds the field. */
  kind: 'value' | 'text' | 'logic';
  /** Its first line of source, trimmed. */
  preview: string;
  /** Where the value is computed, if it is a variable. */
  computedAt?: SourceRange;
  /** The reason given by a `cacheblame: volatile` comment that accepts it. */
  accepted?: string;
  /** Absent once it is accepted, and where the file has no safe place for a comment. */
  accept?: Acceptance;
}

/** The places for one divergence, best first. */
export interface Blame {
  sources: Source[];
  /** How many of them are equally good. With more than one, the user chooses. */
  tied: number;
}

/** A string of a prompt. */
export interface PromptText {
  /** Its JSON Pointer in the request. */
  path: string;
  tier: 'tools' | 'system' | 'messages';
  role: string;
  text: string;
}

/** What changed between two requests, in the terms that a search of the source needs. */
export interface BlameQuery {
  cause: Cause;
  /** The JSON Pointer of what differs in the later request. For a setting, that is the setting's own field. */
  path?: string;
  /** The two strings that differ, where strings differ, and the UTF-16 index of the first difference. */
  before?: string;
  after?: string;
  index?: number;
  /** For a setting or a header: its name and its two values. */
  setting?: { name: string; before: string; after: string };
  /** The model of the later request, which can tell two like programs apart. */
  model?: string;
  /** Every string of the later and of the earlier prompt, in prompt order. */
  texts: PromptText[];
  earlierTexts: PromptText[];
}

/** Something in the source that will break a cache, found without any traffic. */
export interface Warning extends SourceRange {
  kind: 'clock' | 'random' | 'unordered' | 'above-boundary' | 'reason-missing';
  preview: string;
  /** For `reason-missing`, this completes the comment that is there. Absent where no comment is safe. */
  accept?: Acceptance;
}
