/** Finds the workspace's frames that led to a call. */

import type { LoadedPlace } from '../protocol';
import type { OwnFile } from './workspace-files';

/** Frameworks put dozens of their own frames between the program and the network. */
const FRAMES_SEARCHED = 150;
const FRAMES_PEEKED = 60;
/** Setting up a stream makes at least this many promises in one go, and ordinary code seldom does. */
const BURST = 12;

/** Where the program called an SDK. */
interface CallOrigin {
  stack?: string;
  /** Whether the SDK marked this as the start of one call, which has not been sent yet. */
  isPending?: boolean;
}

/** The promises that are made one after another. Their origin may be known only after the last of them. */
interface Batch {
  size: number;
  origin?: CallOrigin;
}

export class Stacks {
  private following = false;
  private origin?: CallOrigin;

  constructor(private readonly ownFile: OwnFile) {}

  /** Returns a function that gives the frames, innermost first. Formatting them is the larger part of the work. */
  take(): () => LoadedPlace[] {
    const [here, origin, isPending] = [capture(FRAMES_SEARCHED), this.origin, this.origin?.isPending];
    if (origin) origin.isPending = false;
    this.followPromises();
    return () => {
      const direct = this.placesIn(here);
      // An origin outlives its call. It counts again only for a retry or a next step, which has no frames of its own.
      return origin && (isPending || direct.length === 0) ? [...direct, ...this.placesIn(origin)] : direct;
    };
  }

  /**
   * V8 cannot follow the awaits inside some SDKs back to the program. A stack for every promise would cost too much, so
   * one is taken only where an SDK makes its own subclass of Promise, as Anthropic's does, or a burst of promises, as
   * `streamText` does. Each promise hands that origin on to the promises that its callbacks make.
   */
  followPromises(): void {
    if (this.following) return;
    this.following = true;
    const batches = new WeakMap<object, Batch>();
    let batch: Batch | undefined;
    const enter = (origin?: CallOrigin) => {
      this.origin = origin;
      batch = undefined;
    };
    (require('node:v8') as typeof import('node:v8')).promiseHooks.createHook({
      init: (promise) => {
        batch ??= { size: 0, origin: this.origin };
        batches.set(promise, batch);
        const kind = promise.constructor;
        const isSubclass = kind !== Promise && !/^(Safe)?Promise$/.test(kind?.name);
        if (!isSubclass && ++batch.size !== BURST) return;
        if (this.isCalledByWorkspace())
          batch.origin = Object.assign(capture(FRAMES_SEARCHED), { isPending: isSubclass });
        if (isSubclass) batch = undefined;
      },
      before: (promise) => enter(batches.get(promise)?.origin),
      after: () => enter(),
    });
  }

  /** Looks at V8's raw frames, which is much quicker than formatting them. */
  private isCalledByWorkspace(): boolean {
    const prepareStackTrace = Reflect.get(Error, 'prepareStackTrace');
    const isOwn = (site: NodeJS.CallSite) => this.ownFile(site.getFileName() ?? '') !== undefined;
    Reflect.set(Error, 'prepareStackTrace', (_error: Error, sites: NodeJS.CallSite[]) => sites.some(isOwn));
    try {
      return (capture(FRAMES_PEEKED).stack as unknown) === true;
    } catch {
      return false;
    } finally {
      Reflect.set(Error, 'prepareStackTrace', prepareStackTrace);
    }
  }

  /** Reads the stack as text, because that is where tsx, ts-node and test runners apply their source maps. */
  private placesIn({ stack }: CallOrigin): LoadedPlace[] {
    const frames = String(stack).matchAll(/^\s*at (?:async )?(?:.*? \()??((?:file:|\/|\w:\\).*):(\d+):(\d+)\)?$/gm);
    return [...frames].flatMap(([, script = '', line, column]): LoadedPlace[] => {
      const file = this.ownFile(script);
      return file ? [[file, Number(line), Number(column) - 1]] : [];
    });
  }
}

function capture(frames: number): CallOrigin {
  const [origin, limit] = [{}, Error.stackTraceLimit];
  Reflect.set(Error, 'stackTraceLimit', frames);
  try {
    Error.captureStackTrace(origin, capture);
  } catch {
    // Node 20 runs the program's own `prepareStackTrace` here, and an error in a promise hook would end the program.
  }
  Reflect.set(Error, 'stackTraceLimit', limit);
  return origin;
}
