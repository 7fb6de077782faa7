/**
 * What a hook and the recorder say to each other, over a socket that only the user can open.
 *
 * A hook sends frames: the length of a JSON message and the length of its bytes (both as 32-bit little-endian numbers),
 * then the message, then the bytes. `hello`, `loading`, `open` and `spawn` are questions, and each gets one line of JSON back.
 * A hook writes synchronously and keeps no part of a reply back, so an exit at any moment loses nothing that the program has seen.
 */

import type { Utf16Units } from '../../common/units';

/** Holds the address of the recorder's socket. */
export const RECORDER_VARIABLE = 'CACHEBLAME_RECORDER';
/** Set in a replay, so that a hook which cannot reach the recorder refuses calls instead of sending them. */
export const REPLAY_VARIABLE = 'CACHEBLAME_REPLAY';
/** Tells a child process which run it belongs to. */
export const RUN_VARIABLE = 'CACHEBLAME_RUN';

export const FRAME_HEAD_BYTES = 8;

export type Variables = Record<string, string | undefined>;
export type HeaderList = [name: string, value: string][];

/** A line of a file that the runtime loaded. Lines count from 1, and columns from 0. */
export type LoadedPlace = [file: string, line: number, column?: number];

export interface Hello {
  type: 'hello';
  pid: number;
  argv: string[];
  cwd: string;
  /** From Node: the script that the process or the worker thread runs. It is empty for code on the command line. */
  entry?: string;
  env: Variables;
}

export interface Welcome {
  /** The real path of the folder whose code is worth watching. */
  workspace: string;
  watchLines: boolean;
  /** The process compiles files in memory, as a test runner does. Its hook asks about each until it watches lines. */
  hasLoader: boolean;
  /** The upstream that the user named. A recording inside this one takes it over. */
  upstream?: string;
  /** The variables that the hook must set in its own process, or remove. */
  env: Record<string, string | null>;
  /** What a child that the hook does not see must inherit, in place of those. */
  inherited: Record<string, string>;
}

export type Loaded = Pick<Welcome, 'watchLines'>;

/** A request is about to be sent. In a replay, the frame's bytes are its body, if the hook already has that. */
export interface Open {
  type: 'open';
  id: number;
  method: string;
  url: string;
  headers: HeaderList;
  /**
   * What later frames hold, if not plain bodies: `wire` is HTTP/1.1 with its heads and chunk sizes, and `messages` is
   * the text of WebSocket messages. After a status of 101, plain bodies are WebSocket frames.
   */
  format?: 'wire' | 'messages';
  /** The client can only be answered in HTTP/2. */
  http2?: boolean;
  /** The hook remembers the answer from an earlier call to this URL, and is not waiting for one. */
  repeated?: boolean;
  /** The program's environment, if that has changed since the last message. */
  env?: Variables;
}

export interface Instruction {
  /** Send the recorder a copy of the call. */
  copy?: boolean;
  /** Send the request to this port of 127.0.0.1 instead, with no TLS and no proxy. */
  divert?: number;
  /** Say what the program did before this call. */
  explain?: boolean;
  /** The recorder itself is the call's server, so it needs the evidence and the request before it answers. */
  urgent?: boolean;
}

export interface EvidenceMessage {
  type: 'evidence';
  id: number;
  /** Innermost first. */
  stack?: LoadedPlace[];
  /** By file, the lines that ran. `WHOLE_FILE` among them means that any line may have. */
  lines?: Record<string, number[]> | null;
  /** From Node. */
  scripts?: CoveredScript[];
}

export const WHOLE_FILE = -1;

export interface CoveredScript {
  file: string;
  /** V8's ranges. An inner range overrides an outer one. */
  ranges: [start: Utf16Units, end: Utf16Units, ran: 0 | 1][];
  /** Sent once for a script that a loader such as tsx has compiled in memory. */
  compiled?: { map: object; lineLengths: number[] };
}

export interface End {
  type: 'end';
  id: number;
  /** The call stopped before its response was whole. */
  aborted?: boolean;
  error?: string;
  /** No connection was made, so the provider saw nothing. */
  unsent?: boolean;
}

export interface ChildChanges {
  /** Only the variables to change. */
  env: Record<string, string>;
  argv?: string[];
}

export type HookMessage =
  | Hello
  | Open
  | EvidenceMessage
  | End
  /** Bytes of the call. `partial` marks a WebSocket message that the next frame continues. */
  | { type: 'request' | 'response'; id: number; partial?: boolean }
  | { type: 'head'; id: number; status: number; headers: HeaderList }
  /** A child process is about to start. The answer is `ChildChanges`. */
  | { type: 'spawn'; env: Variables; argv?: string[] }
  /** A loader is about to run a file of the workspace. The answer is `Loaded`. */
  | { type: 'loading'; file: string }
  | { type: 'listening'; port: number }
  /** The program is another `cacheblame record`, which writes this log. */
  | { type: 'nested'; logPath: string }
  /** The hook itself failed, so calls may be missing. */
  | { type: 'failure'; reason: string };
