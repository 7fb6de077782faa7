import { basename, resolve, sep } from 'node:path';
import { LRUCache } from 'lru-cache';
import { Document } from './document';
import { pace } from './files/pace';
import { isSource, readSource } from './files/read';
import { type Role, roleOf } from './files/roles';
import { FileTree } from './files/tree';
import { signatureOf } from './files/words';
import { warningsOf } from './lenses/warnings';
import type { Warning } from './types';

/** What is kept of every file: enough to tell which few are worth parsing. */
export interface Entry {
  path: string;
  file: string;
  role: Role;
  size: number;
  signature: Int32Array;
}

/** The files at one moment. A new object whenever any has changed, so results can be cached on it. */
export interface Snapshot {
  entries: Entry[];
  /** The same object for as long as only unsaved text changes. */
  saved: object;
}

/** What a search reads. */
export interface Files {
  workspace: Workspace;
  snapshot: Snapshot;
}

/** The source files of the workspace folders, as the user sees them. */
export class Workspace {
  private readonly tree: FileTree;
  private readonly buffers = new Map<string, string>();
  private readonly entries = new Map<string, Entry>();
  private readonly documents = new LRUCache<string, Document>({
    maxSize: 6_000_000,
    sizeCalculation: ({ text }) => text.length + 1000,
  });
  /** Paths to look at again, each with whether it changed on disk. */
  private readonly stale = new Map<string, boolean>();
  private current?: Promise<Snapshot>;

  constructor(
    roots: string[],
    readonly isLog: (path: string) => boolean,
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

  /** What in this file will break a cache, judging by the file alone. */
  async warnings(path: string): Promise<Warning[]> {
    const document = await this.document(path);
    return document ? warningsOf(document) : [];
  }

  /** The text of a file, unsaved changes included. Undefined if it is not source. */
  text(path: string): string | undefined {
    if (this.isLog(path)) return undefined;
    const buffer = this.buffers.get(path);
    if (buffer === undefined) return readSource(path);
    return isSource(path, buffer) ? buffer : undefined;
  }

  document(path: string): Promise<Document | undefined> {
    return this.parsed(path, this.text(path), this.buffers.has(path));
  }

  /** The file as it is on disk, which is what the logged requests were made from. */
  saved(path: string): Promise<Document | undefined> {
    return this.parsed(path, this.isLog(path) ? undefined : readSource(path), false);
  }

  /** Reads the whole workspace the first time, and afterwards only what has changed. */
  snapshot(): Promise<Snapshot> {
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
    await pace();
    const document = await Document.of(path, this.tree.nameOf(path), text);
    this.documents.set(key, document);
    return document;
  }

  private async scan(): Promise<Snapshot> {
    this.entries.clear();
    await this.add(this.tree.all());
    return { entries: [...this.entries.values()], saved: {} };
  }

  private async update(previous: Snapshot, stale: Map<string, boolean>): Promise<Snapshot> {
    if ([...stale].some(([path, onDisk]) => onDisk && basename(path) === '.gitignore')) return this.scan();
    let changed = false;
    let changedOnDisk = false;
    for (const [path, onDisk] of stale) {
      const under = this.tree.isFolder(path)
        ? [...this.entries.keys()].filter((key) => key.startsWith(path + sep))
        : [path];
      const removed = under.filter((key) => this.entries.delete(key)).length;
      if (removed + (await this.add(this.tree.at(path))) === 0) continue;
      changed = true;
      changedOnDisk ||= onDisk;
    }
    return changed ? { entries: [...this.entries.values()], saved: changedOnDisk ? {} : previous.saved } : previous;
  }

  private async add(paths: Iterable<string>): Promise<number> {
    let added = 0;
    for (const path of paths) {
      await pace();
      const text = this.text(path);
      if (!text) continue;
      const file = this.tree.nameOf(path);
      this.entries.set(path, { path, file, role: roleOf(file), size: text.length, signature: signatureOf(text) });
      added++;
    }
    return added;
  }
}
