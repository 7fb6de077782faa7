/**
 * Wraps work that is asked for more often than it can be done. A request runs it at once, or, if it is under way,
 * once more afterwards. Between runs it rests for as long as `restMs` says, given how long the last one took.
 */
export function paced(work: () => Promise<void>, restMs: (tookMs: number) => number): () => void {
  let running = false;
  let wanted = false;
  const run = async () => {
    running = true;
    while (wanted) {
      wanted = false;
      const start = performance.now();
      // The work reports its own failures. One must not stop later runs.
      await work().catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, restMs(performance.now() - start)));
    }
    running = false;
  };
  return () => {
    wanted = true;
    if (!running) void run();
  };
}
