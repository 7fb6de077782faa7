import type { Reading } from '../engine/api';

const LARGE_LOGS = 16 << 20;
const LARGE_HEAP = 80 << 20;

/**
 * Gives a function to call as the logs are read, which sets V8's flags for large ones. They hold for the whole process,
 * so the editor's worker does without.
 */
export function tuning(reading: () => Reading): () => void {
  let v8: typeof import('node:v8') | undefined;
  // A V8 that lacks a flag says so on standard error. Those of Node 20 and 22 have them all.
  let isDone = !/^1[12]\./.test(process.versions.v8);
  let calls = 0;

  const begin = async () => {
    const { logs } = reading();
    if (logs.length === 0) return;
    isDone = true;
    if (logs.reduce((sum, log) => sum + log.bytesTotal, 0) < LARGE_LOGS) return;
    v8 = await import('node:v8');
    // Much of such a run goes by with a young generation that is still growing and a compiler that is still inlining.
    v8.setFlagsFromString('--semi-space-growth-factor=16 --max-inlined-bytecode-size-cumulative=200');
    // Left alone, garbage may make up three quarters of the heap.
    v8.setFlagsFromString('--heap-growing-percent=100');
  };

  return () => {
    if (!isDone) void begin();
    if (!v8 || ++calls % 16 > 0 || v8.getHeapStatistics().used_heap_size < LARGE_HEAP) return;
    v8.setFlagsFromString('--heap-growing-percent=40');
    v8 = undefined;
  };
}
