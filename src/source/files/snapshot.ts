import { LRUCache } from 'lru-cache';
import { Derivable } from '../derivable';
import type { Document } from '../document';
import { Pace } from '../../common/pace';
import { type Role, roleOf } from './roles';
import { signatureOf } from './words';

/** What is kept of every file: enough to tell which few are worth parsing. */
export interface IndexedFile {
  path: string;
  file: string;
  role: Role;
  size: number;
  signature: Int32Array;
}

export function indexed({ path, file, text }: Pick<Document, 'path' | 'file' | 'text'>): IndexedFile {
  return { path, file, role: roleOf(file), size: text.length, signature: signatureOf(text) };
}

/** Gives the present content of a file, by its absolute path. */
export interface FileReader {
  text(path: string): string | undefined;
  /** What the file has held on disk since the workspace was opened, as far as that was read. */
  earlierTexts(path: string): string[];
  document(path: string): Promise<Document | undefined>;
}

/** The files of a workspace at one moment. Any change of a file makes a new snapshot. */
export class FileSnapshot extends Derivable {
  private readonly texts = new LRUCache<IndexedFile, string>({
    maxSize: 24_000_000,
    sizeCalculation: (text) => text.length + 1,
  });
  private readonly documents = new Map<IndexedFile, WeakRef<Document>>();

  /** A few files with nothing around them, for a question that should not read or search the whole workspace. */
  static of(documents: Document[]): FileSnapshot {
    const at = (path: string) => documents.find((document) => document.path === path);
    const reader: FileReader = {
      text: (path) => at(path)?.text,
      earlierTexts: () => [],
      document: async (path) => at(path),
    };
    return new FileSnapshot(
      documents.map((document) => document.derived(indexed)),
      reader,
      new Pace(),
    );
  }

  constructor(
    readonly entries: IndexedFile[],
    private readonly reader: FileReader,
    readonly pace: Pace,
  ) {
    super();
  }

  text(entry: IndexedFile): string {
    const text = this.texts.get(entry) ?? this.reader.text(entry.path) ?? '';
    this.texts.set(entry, text);
    return text;
  }

  earlierTexts(entry: IndexedFile): string[] {
    return this.reader.earlierTexts(entry.path);
  }

  /** The same object for as long as anything holds it, so that syntax nodes can be compared by identity. */
  async document(entry: IndexedFile): Promise<Document | undefined> {
    const document = this.documents.get(entry)?.deref() ?? (await this.reader.document(entry.path));
    if (document) this.documents.set(entry, new WeakRef(document));
    return document;
  }

  /** The entry of a path that is relative to its workspace folder. */
  entry(file: string): IndexedFile | undefined {
    return this.derived(entriesByFile).get(file);
  }
}

function entriesByFile({ entries }: FileSnapshot): Map<string, IndexedFile> {
  return new Map(entries.map((entry) => [entry.file, entry]));
}
