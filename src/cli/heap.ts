/** A smaller process has too little garbage to matter, and the limit would only slow the analysis. */
const LARGE_RUN_BYTES = 220e6;
const CHECK_MS = 200;

/**
 * With much free memory, V8 lets its heap grow to four times the live data before it collects. A long analysis keeps
 * most of what it makes, so this limits the growth. It holds for the whole process, so the editor does without it.
 */
export function limitHeapGrowth(): void {
  const timer = setInterval(async () => {
    if (process.memoryUsage.rss() < LARGE_RUN_BYTES) return;
    clearInterval(timer);
    (await import('node:v8')).setFlagsFromString('--heap-growing-percent=30');
  }, CHECK_MS).unref();
}
