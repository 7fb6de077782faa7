import fs from 'node:fs';
import path from 'node:path';

/** Watches folders, not recursively, and links. Its events are hints: what it misses is left to a poll. */
export class Watcher {
  private readonly watchers = new Map<string, fs.FSWatcher>();

  /** `onChange` gets the path that changed, and whether names may have come or gone. */
  constructor(private readonly onChange: (file: string, renamed: boolean) => void) {}

  /** Watches these paths and no others. True if any of them is new. */
  watch(paths: Set<string>): boolean {
    for (const watched of this.watchers.keys()) if (!paths.has(watched)) this.drop(watched);
    const before = this.watchers.size;
    for (const watched of paths) if (!this.watchers.has(watched)) this.add(watched);
    return this.watchers.size > before;
  }

  private add(watched: string): void {
    try {
      const isFolder = fs.statSync(watched).isDirectory();
      const watcher = fs.watch(watched, (event, name) => {
        const renamed = event === 'rename' || name === null;
        // The watch may have lost its subject. The next listing starts another.
        if (renamed && (!isFolder || name === path.basename(watched))) this.drop(watched);
        this.onChange(isFolder ? path.join(watched, name ?? '') : watched, renamed);
      });
      this.watchers.set(
        watched,
        watcher.on('error', () => this.drop(watched)),
      );
    } catch {
      // It has gone, or the system has no watches left.
    }
  }

  private drop(watched: string): void {
    this.watchers.get(watched)?.close();
    this.watchers.delete(watched);
  }
}
