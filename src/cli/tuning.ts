const LARGE = 16 << 20;

/**
 * A large log is read in about a second, much of it with a young generation that is still growing and a compiler that
 * is still inlining. These flags shorten both, and keep garbage from tripling the heap. They hold for the whole process, so the editor's worker does without.
 */
export async function tuneFor(bytes: number): Promise<void> {
  // A V8 that lacks a flag says so on standard error. Those of Node 20 and 22 have both.
  if (bytes < LARGE || !/^1[12]\./.test(process.versions.v8)) return;
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString(
    '--semi-space-growth-factor=16 --max-inlined-bytecode-size-cumulative=200 --heap-growing-percent=100',
  );
}
