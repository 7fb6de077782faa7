import type { Cause } from '../common/causes';
import type { Execution } from '../common/recorded';
import type { Utf16Units } from '../common/units';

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

/** One piece of the evidence for a blamed place. */
export type Reason =
  /** The text around the change in the prompt is the text around this place. */
  | { kind: 'text' }
  /** This place holds text that took the place of older text. */
  | { kind: 'replacement' }
  /** The code adds the text that came or went to the history. */
  | { kind: 'adds-text' }
  /** The code puts the changed text, which a helper wrote, into the system prompt. */
  | { kind: 'joins-text' }
  /** The code does what the change shows: it drops, rewrites, orders or chooses. */
  | { kind: 'effect'; effect: CodeEffect }
  /** The place sets an option of a framework, and that option is known to cause the change. */
  | { kind: 'option'; framework: string; option: string }
  /** The value flows into a model call, and into this field of it if that is known. */
  | { kind: 'flow'; field?: string; call: SourceRange }
  /** The way from the place to the model call could not be followed. */
  | { kind: 'adrift' }
  /** The line ran before `breaks` of the `of` breaks that were looked at. */
  | { kind: 'ran'; breaks: number; of: number }
  /** The place builds the request, and puts no breakpoint where one is needed. */
  | { kind: 'unmarked' }
  /** Nothing points to one line, so the place is the call that sent the request. */
  | { kind: 'call-only' };

/** What a piece of code does to the data that passes through it. */
export type CodeEffect = 'drops' | 'rewrites' | 'orders' | 'chooses' | 'varies' | 'marks' | 'stores';

/** A line on the way from a blamed place to the model call. */
export interface FlowStep extends SourceRange {
  preview: string;
}

/** The commit that last changed a line. */
export interface Commit {
  /** The short hash. */
  hash: string;
  author: string;
  /** In ms since 1970. */
  time: number;
  subject: string;
}

/** A place that may have caused a divergence. */
export interface Source extends SourceRange {
  confidence: 'high' | 'medium' | 'low';
  /**
   * Whether the place holds a changing value, changed literal text, the code that builds the field, an option of a
   * framework, or only the call that sent the request. A `call` is not at fault itself, so do not underline it.
   */
  kind: 'value' | 'text' | 'logic' | 'option' | 'call';
  /** Its first line of source, trimmed. */
  preview: string;
  /** The evidence for this place, strongest first. */
  why: Reason[];
  /** The lines after this one through which its value reaches the model call. The call is the last. */
  flow?: FlowStep[];
  /** Only for the best place, in a trusted workspace, and when the line is committed. */
  commit?: Commit;
  /** Where the value is computed, if it is a variable. */
  computedAt?: SourceRange;
  /** The reason given by a `cacheblame: volatile` comment that accepts it. */
  accepted?: string;
  /** Absent once it is accepted, and where the file has no safe place for a comment. */
  accept?: Acceptance;
}

/** A fix in the terms of the user's own SDK, framework or agent tool. */
export interface Fix {
  /** The name of the SDK, framework or tool. */
  tool: string;
  /** What to do with the code. */
  action: 'add' | 'replace' | 'remove' | 'set';
  /** The code or setting to paste. It holds no log text. */
  code: string;
  /** A language id for a code block. */
  language: string;
}

/** The places for one divergence, best first. */
export interface Blame {
  sources: Source[];
  /** How many of them are equally good. With more than one, the user chooses. */
  tied: number;
  /** A fix may be known with no source, as for the log of an agent tool. */
  fix?: Fix;
  /** The files, by workspace path, that made the request and have changed since. Their lines are then not blamed. */
  changedFiles?: string[];
}

/** A string of a prompt. */
export interface PromptString {
  /** Its JSON Pointer in the request. */
  path: string;
  tier: 'tools' | 'system' | 'messages';
  role: string;
  text: string;
}

export type ApiName = 'anthropic' | 'chat' | 'responses' | 'gemini' | 'bedrock';

/** What the recorder saw of the program in one run of one problem. */
export interface Executions {
  /** The same for as long as the lists below are. */
  id: string;
  /** Of the run's requests up to the last of `breaks`. In a long run, only of those at its start and near the breaks. */
  all: Execution[];
  /** For each of the first requests that show the problem: of the requests since its parent, itself last. */
  breaks: Execution[][];
  /** Of the requests before the first break. */
  earlier: Execution[];
}

/** What changed between two requests, in the terms that a search of the source needs. */
export interface BlameQuery {
  cause: Cause;
  /** The JSON Pointer of what differs in the later request. For a setting, that is the setting's own field. */
  path?: string;
  /** The two strings that differ, where strings differ, and the UTF-16 index of the first difference. */
  before?: string;
  after?: string;
  index?: Utf16Units;
  /** For a setting or a header: its name and its two values. */
  setting?: { name: string; before: string; after: string };
  /** The model of the later request, which can tell two like programs apart. */
  model?: string;
  api?: ApiName;
  host?: string;
  /** When the later request was sent, in ms since 1970. */
  time?: number;
  /** The strings of the first request of the same agent, by which its call is chosen. One array for one agent. */
  opening?: PromptString[];
  /** The later request's tokens, and its messages without the system prompt. */
  size?: { tokens: number; messages: number };
  /** Whether the later request holds a reply of the model. */
  hasReplies?: boolean;
  /** The kind of the earlier request's block that differs, such as `thinking`. */
  blockKind?: string;
  /** Set where that block has left the history, and the next block has moved into its place. */
  isBlockGone?: boolean;
  /** Set where the model's newest reply came back without its reasoning. */
  lacksReasoning?: boolean;
  /** The agent tool that sent the request, if its user owns none of the code. */
  agentTool?: 'claude-code' | 'codex';
  /** The words of the prompt that name that tool, if nothing else in the log does. */
  agentOpening?: string;
  /** Set for an expiry that the provider's longer lifetime would have prevented, at a gain. */
  wantsLongerLifetime?: boolean;
  /** Where the model's cache is written, and its longer lifetime. Models that share an API take different settings. */
  cache?: { writes: string; longLifetimeMs?: number };
  /** Whether an agent tool sent the request for a subagent, which has settings of its own. */
  isSubagent?: boolean;
  executions?: Executions;
  /** Every string of the later and of the earlier prompt, in prompt order. */
  texts: PromptString[];
  earlierTexts: PromptString[];
}

/** Something in the source that will break a cache, found without any traffic. */
export interface Warning extends SourceRange {
  kind: 'clock' | 'random' | 'unordered' | 'above-boundary' | 'reason-missing';
  preview: string;
  /** For `reason-missing`, this completes the comment that is there. Absent where no comment is safe. */
  accept?: Acceptance;
}
