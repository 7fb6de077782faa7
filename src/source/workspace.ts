import { basename, join, resolve, sep } from 'node:path';
import { LRUCache } from 'lru-cache';
import { Document } from './document';
import { Pace } from '../common/pace';
import { isSource, readSource } from './files/read';
import { FileSnapshot, type IndexedFile, indexed } from './files/snapshot';
import { FileTree } from './files/tree';
import { warningsOf } from './lenses/warnings';
import type { Warning } from './types';

const MAX_VERSIONS = 8;

/** The source files of the workspace folders, as the user sees them. */
export class Workspace {
  readonly pace = new Pace();
  private readonly tree: FileTree;
  private readonly buffers = new Map<string, string>();
  private readonly entries = new Map<string, IndexedFile>();
  private readonly documents = new LRUCache<string, Document>({
    maxSize: 6_000_000,
    sizeCalculation: ({ text }) => text.length + 1000,
  });
  /** The first and the latest saved texts of each file that was parsed. A recorded run may be of one of them. */
  private readonly history = new LRUCache<string, string[]>({
    maxSize: 6_000_000,
    sizeCalculation: (texts) => texts.reduce((sum, text) => sum + text.length, 1),
  });
  /** Paths to look at again, each with whether it changed on disk. */
  private readonly stale = new Map<string, boolean>();
  private current?: Promise<FileSnapshot>;

  constructor(
    roots: string[],
    readonly isLog: (path: string) => boolean,
    /** Whether Git may be run in the folders. */
    readonly isTrusted = false,
  ) {
    this.tree = new FileTree(roots.map((root) => resolve(root)));
  }

  /** The unsaved text of a file; `undefined` once it is saved or closed. */
  setBuffer(path: string, text: string | undefined): void {
    if (text === undefined) this.buffers.delete(path);
    else this.buffers.set(path, text);
    if (this.current) this.stale.set(path, text === undefined || this.stale.get(path) === true);
  }

  /** These files or folders were created, changed or deleted. */
  changed(paths: string[]): void {
    if (this.current) for (const path of paths) this.stale.set(path, true);
  }

  /** What in this file will break a cache, judging by the source alone. */
  async warnings(path: string): Promise<Warning[]> {
    const snapshot = await this.snapshot();
    const entry = this.entries.get(path);
    // The file may have changed on disk, with no word of that yet.
    if (entry && snapshot.text(entry) !== (this.text(path) ?? '')) {
      this.changed([path]);
      return this.warnings(path);
    }
    const document = await (entry ? snapshot.document(entry) : this.document(path));
    return document ? warningsOf(document, snapshot) : [];
  }

  /** The source files in a folder. */
  async filesIn(folder: string): Promise<string[]> {
    const { entries } = await this.snapshot();
    return entries.flatMap(({ path }) => (path.startsWith(join(folder, sep)) ? path : [])).sort();
  }

  /** The text of a file, unsaved changes included. Undefined if it is not source. */
  text(path: string): string | undefined {
    if (this.isLog(path)) return undefined;
    const buffer = this.buffers.get(path);
    if (buffer === undefined) return readSource(path);
    return isSource(path, buffer) ? buffer : undefined;
  }

  earlierTexts(path: string): string[] {
    return [...(this.history.get(path) ?? []), readSource(path) ?? ''];
  }

  document(path: string): Promise<Document | undefined> {
    return this.parsed(path, this.text(path), this.buffers.has(path));
  }

  /** The file as it is on disk, which is what the logged requests were made from. */
  saved(path: string): Promise<Document | undefined> {
    return this.parsed(path, this.isLog(path) ? undefined : readSource(path), false);
  }

  /** Reads the whole workspace the first time, and afterwards only what has changed. */
  snapshot(): Promise<FileSnapshot> {
    if (!this.current) this.current = this.scan();
    else if (this.stale.size > 0) {
      const stale = new Map(this.stale);
      this.stale.clear();
      this.current = this.current.then((previous) => this.update(previous, stale));
    }
    return this.current;
  }

  private async parsed(path: string, text: string | undefined, unsaved: boolean): Promise<Document | undefined> {
    if (text === undefined) return undefined;
    const key = unsaved ? `${path}\0` : path;
    const cached = this.documents.get(key);
    if (cached?.text === text) return cached;
    await this.pace.yieldIfDue();
    const document = await Document.of(path, this.tree.nameOf(path), text, unsaved);
    this.documents.set(key, document);
    const earlier = this.history.get(path) ?? [];
    if (!unsaved && !earlier.includes(text))
      this.history.set(path, [...earlier.slice(0, 1), ...earlier.slice(1).slice(-MAX_VERSIONS), text]);
    return document;
  }

  private async scan(): Promise<FileSnapshot> {
    this.entries.clear();
    await this.add(this.tree.all());
    return new FileSnapshot([...this.entries.values()], this, this.pace);
  }

  private async update(previous: FileSnapshot, stale: Map<string, boolean>): Promise<FileSnapshot> {
    if ([...stale].some(([path, onDisk]) => onDisk && basename(path) === '.gitignore')) return this.scan();
    let changed = false;
    for (const path of stale.keys()) {
      const under = this.tree.isFolder(path)
        ? [...this.entries.keys()].filter((key) => key.startsWith(path + sep))
        : [path];
      const removed = under.filter((key) => this.entries.delete(key)).length;
      if (removed + (await this.add(this.tree.at(path))) === 0) continue;
      changed = true;
    }
    return changed ? new FileSnapshot([...this.entries.values()], this, this.pace) : previous;
  }

  private async add(paths: Iterable<string>): Promise<number> {
    let added = 0;
    for (const path of paths) {
      await this.pace.yieldIfDue();
      const text = this.text(path);
      if (!text) continue;
      this.entries.set(path, indexed({ path, file: this.tree.nameOf(path), text }));
      added++;
    }
    return added;
  }
}
