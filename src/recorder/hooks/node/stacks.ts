/** Finds the workspace's frames that led to a call. */

import type { LoadedPlace } from '../protocol';
import type { OwnFile } from './workspace-files';

/** Frameworks put dozens of their own frames between the program and the network. */
const FRAMES_SEARCHED = 150;
const MOST_FRAMES = 12;

/** Where the program called an SDK. V8 formats the stack only when it is read. */
interface Origin {
  stack?: string;
  used?: boolean;
}

/** Shared by the promises that are made one after another, as their origin may be known only after the last of them. */
interface Batch {
  origin?: Origin;
}

export class Stacks {
  private following = false;
  private origin?: Origin;

  constructor(private readonly ownFile: OwnFile) {}

  /** Innermost first. */
  current(): LoadedPlace[] {
    const { origin } = this;
    const direct = this.placesIn(capture());
    // An origin outlives its call. It counts again only for a retry, which has no frames of its own.
    const earlier = origin && (!origin.used || direct.length === 0) ? this.placesIn(origin) : [];
    if (origin) origin.used = true;
    this.followPromises();
    const isRepeated = (place: LoadedPlace) => earlier.some(([file, line]) => file === place[0] && line === place[1]);
    return [...direct.filter((place) => !isRepeated(place)), ...earlier].slice(0, MOST_FRAMES);
  }

  /**
   * V8 cannot follow the awaits inside Anthropic's SDK back to the program. Such SDKs return a subclass of Promise, so
   * the stack is taken when that is made, and handed on from each promise to the promises that its callbacks make.
   */
  followPromises(): void {
    if (this.following) return;
    this.following = true;
    const batches = new WeakMap<object, Batch>();
    let batch: Batch | undefined;
    const enter = (origin?: Origin) => {
      this.origin = origin;
      batch = undefined;
    };
    (require('node:v8') as typeof import('node:v8')).promiseHooks.createHook({
      init: (promise) => {
        batch ??= { origin: this.origin };
        batches.set(promise, batch);
        const kind = promise.constructor;
        if (kind === Promise || /^(Safe)?Promise$/.test(kind?.name)) return;
        batch.origin = capture();
        batch = undefined;
      },
      before: (promise) => enter(batches.get(promise)?.origin),
      after: () => enter(),
    });
  }

  /** Reads the stack as text, because that is where tsx, ts-node and test runners apply their source maps. */
  private placesIn({ stack }: Origin): LoadedPlace[] {
    const frames = String(stack).matchAll(/^\s*at (?:async )?(?:.*? \()?((?:file:|\/|\w:\\).*):(\d+):(\d+)\)?$/gm);
    return [...frames].flatMap(([, script = '', line, column]): LoadedPlace[] => {
      const file = this.ownFile(script);
      return file ? [[file, Number(line), Number(column) - 1]] : [];
    });
  }
}

function capture(): Origin {
  const [origin, limit] = [{}, Error.stackTraceLimit];
  Reflect.set(Error, 'stackTraceLimit', FRAMES_SEARCHED);
  try {
    Error.captureStackTrace(origin, capture);
  } catch {
    // Node 20 runs the program's own `prepareStackTrace` here, and an error in a promise hook would end the program.
  }
  Reflect.set(Error, 'stackTraceLimit', limit);
  return origin;
}
