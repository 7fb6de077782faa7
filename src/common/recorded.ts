/** What the recorder knows of a call beyond the bytes that crossed the wire. docs/logs.md describes the same fields. */

/** One execution of one version of a program. Every record of the run repeats these facts. */
export interface RunInfo {
  id: string;
  /** When the run began, by the clock. A replay's calls keep their recorded times, so only this can order runs. */
  started?: string;
  /** The program and its arguments, with credentials redacted. */
  command?: string[];
  /** Where the command ran, relative to the workspace. */
  folder?: string;
  commit?: string;
  /** A hash of the workspace's source. Two runs with the same hash ran the same code. */
  sourceVersion?: string;
  /** Set when no call went to a provider. Lists the ids of the runs that gave the replies: none for `--offline`. */
  replayOf?: string[];
}

/** What a hook saw the program do before a call. It holds places, never values. Paths are relative to the workspace. */
export interface Execution {
  /** Tells apart the processes of one run. */
  process: string;
  /** The workspace's frames that led to the call, innermost first. Lines count from 1. */
  stack?: { file: string; line: number }[];
  /**
   * By file, the lines that ran since the process's previous call, or since its start, as in `"3-9,14"`. Absent where
   * lines could not be watched, which is not the same as no line having run. The inner lines of a
   * string or an expression that spans lines may be missing.
   */
  ran?: Record<string, string>;
  /**
   * By file, the first 12 hex digits of the SHA-1 of its bytes, or zeros if it was saved while the process ran. A process
   * gives each file's version once.
   */
  versions?: Record<string, string>;
}

/** How a replay answered a call: with a recorded reply, or with a stand-in because no recorded call matched. */
export type ReplayAnswer = 'matched' | 'stand-in';
