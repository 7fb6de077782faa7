/** The terms in which a cache's behaviour is described. `models.ts` has the figures. */

import type { Cause } from '../common/causes';
import type { JsonObject } from '../common/json';
import type { FieldPath } from './field-path';

export type Tier = 'tools' | 'system' | 'messages';

/** A request field or a header that is part of the cache key, or may be. */
export interface SettingRule {
  /** The first of these fields that the request has is used. */
  paths: FieldPath[];
  /** A header's name in lower case. The header is used if the body has none of the fields. */
  header?: string;
  /** The first tier that a change loses. `perhaps` never predicts a miss: it explains one that nothing else does. */
  loses: Tier | 'perhaps';
  cause: Cause;
  /** Values, as text, that mean the same as leaving the field out. */
  defaults: string[];
  /** Values that may be the default. They count as `perhaps`. */
  likelyDefaults?: string[];
  /** Each key of the field's object is a setting of its own. */
  nested?: boolean;
  /** The setting exists to keep tenants' caches apart. */
  isolates?: boolean;
}

/** How a model's token count relates to an o200k count of the same request. */
export interface TokenRules {
  /** Tokens per o200k token, in text and in the JSON of tool definitions. */
  ratio: number;
  tools: number;
  /** The hidden prompt that any tool brings. */
  toolPreamble: number;
  /** The part of that hidden prompt that says how to choose a tool, which comes after the system prompt. */
  toolChoice?: number;
  /** The wrapping of a text block, and of a tool call or its result. */
  perBlock: number;
  perToolUse: number;
}

/** A rule that the provider does not publish. `family` means all of them, as the model is not listed. */
export type Assumption = 'family' | 'lifetime' | 'minimum' | 'step' | 'order';

export interface Rules {
  /**
   * Where entries are written: only at breakpoints, at breakpoints and the prompt's end, anywhere along the prefix, or
   * nowhere.
   */
  writes: 'breakpoints' | 'breakpoints-and-end' | 'anywhere' | 'never';
  /** Why nothing is cached: the model has no cache, this endpoint does not use it, or the request turns it off. */
  neverBecause?: 'model' | 'endpoint' | 'request';
  minimum: number;
  /** Reads are whole multiples of this. */
  step: number;
  /** The coarser step that reads are seen to take, where none is published. It is used only to predict. */
  usualStep?: number;
  /** How many positions a breakpoint searches, its own included. */
  lookback: number;
  /** A run of tool calls, or of results, is one position. */
  joinsToolRuns?: boolean;
  /** How long an idle entry lasts at least, or usually. */
  lifetimeMs: number;
  /** An entry that was idle for longer is surely gone. Between the two lifetimes, expiry is a guess. */
  maxLifetimeMs: number;
  longLifetimeMs?: number;
  /** What a write costs, as a multiple of the input price, where the price list does not say. */
  writeFactor: number;
  longWriteFactor: number;
  /** What a read costs, as such a multiple. */
  readFactor?: number;
  systemFirst?: boolean;
  /** Responses' `instructions` are rendered after the input, and never cached. */
  instructionsLast?: boolean;
  /** The server drops earlier thinking at each new user turn. */
  dropsThinking?: boolean;
  /** The reply is cached as it is generated. */
  cachesReply?: boolean;
  /** A shared prefix is readable only once a request has ended there, or two have parted there. */
  wholeUnits?: boolean;
  /** Without `prompt_cache_key`, requests may land on different machines. */
  routesByKey?: boolean;
  /** Beta headers and the presence of images are in the key. */
  keysOnBetas?: boolean;
  settings: SettingRule[];
  /** Other rules for a request that carries breakpoints. */
  withBreakpoints?: Partial<Rules>;
  /** Other rules for a request whose options change how it is cached. */
  forRequest?(body: JsonObject): Partial<Rules> | undefined;
  tokens: TokenRules;
  assumptions: readonly Assumption[];
  /** The user runs the server. Entries are evicted for room and never by age, and tokens have no price. */
  selfHosted?: boolean;
  /** The last tokens of a prompt, which the server computes again even when all of the prompt is cached. */
  recomputes?: number;
  /** A request that adds fewer tokens than this to its parent does not read this many of the parent's last tokens. */
  uncachedTail?: number;
}
