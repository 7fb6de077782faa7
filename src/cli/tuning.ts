import type { Reading } from '../engine/api';

const MB = 1 << 20;
const LARGE_LOGS = 16 * MB;

/** Left alone, garbage may make up three quarters of the heap. A small one without prompts has next to none. */
function growthPercent(heapBytes: number, hasPrompts: boolean): number {
  return heapBytes > 80 * MB ? 40 : hasPrompts || heapBytes > 36 * MB ? 100 : 400;
}

function flagsFor(heapBytes: number, hasPrompts: boolean): string {
  return [
    // Much of a long run would go by while the compiler is inlining.
    '--max-inlined-bytecode-size-cumulative=200',
    // Prompts live for some turns. Without them, a young generation that fits the processor's cache does better.
    `--semi-space-growth-factor=${hasPrompts ? 16 : 1}`,
    `--heap-growing-percent=${growthPercent(heapBytes, hasPrompts)}`,
  ].join(' ');
}

/**
 * Gives a function to call as the logs are read, which sets V8's flags for large ones. They hold for the whole process,
 * so the editor's worker does without.
 */
export function tuning(reading: () => Reading): () => void {
  let v8: typeof import('node:v8') | undefined;
  // A V8 that lacks a flag says so on standard error. Those of Node 20 and 22 have them all.
  let isDecided = !/^1[12]\./.test(process.versions.v8);
  let [calls, hasPrompts, flags] = [0, false, ''];

  const decide = async () => {
    const { logs } = reading();
    if (logs.length === 0) return;
    isDecided = true;
    if (logs.reduce((sum, log) => sum + log.bytesTotal, 0) >= LARGE_LOGS) v8 = await import('node:v8');
  };

  return () => {
    if (!isDecided) void decide();
    if (!v8) return;
    // A reading lists every log, so it is asked for ever more seldom.
    const isDue = Number.isInteger(Math.log2(++calls));
    if (!isDue && calls % 4 > 0) return;
    if (isDue) hasPrompts ||= reading().hasPrompts;
    const wanted = flagsFor(v8.getHeapStatistics().used_heap_size, hasPrompts);
    if (wanted !== flags) v8.setFlagsFromString((flags = wanted));
  };
}
