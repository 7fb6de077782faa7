/** A shorter run holds too little for its garbage to matter, and loading `node:v8` would slow its start. */
const LONG_RUN_MS = 3000;

/**
 * With much free memory, V8 lets its heap grow to four times the live data before it collects. A long analysis keeps
 * most of what it makes, so this limits the growth. It holds for the whole process, so the editor does without it.
 */
export function limitHeapGrowth(): void {
  const limit = async () => (await import('node:v8')).setFlagsFromString('--heap-growing-percent=30');
  setTimeout(() => void limit(), LONG_RUN_MS).unref();
}
