/** `cacheblame record` is a Node program, so inside another recording it has that recording's hook in its process. */

export const HOOK_GLOBAL = Symbol.for('cacheblame.hook');

export interface OuterRecording {
  replaying: boolean;
  /** The inner recorder calls this upstream itself, as the outer proxy would log each call a second time. */
  upstream?: string;
  /** Stops recording this process, and tells the outer recorder which log holds the calls instead. */
  handOver(logPath: string): void;
}

export function outerRecording(): OuterRecording | undefined {
  return Reflect.get(globalThis, HOOK_GLOBAL);
}
