/** The code of a workspace as one program: which file a module is, and which files mention a name. */

import { basename, dirname, join } from 'node:path/posix';
import { LRUCache } from 'lru-cache';
import { append } from '../../common/maps';
import type { Document } from '../document';
import { HANDICAP, isProgram, stepsUp } from '../files/roles';
import { filesWith } from '../files/search';
import type { IndexedFile, FileSnapshot } from '../files/snapshot';
import { languageOf } from '../languages';
import type { Import, ModulePath } from '../languages/syntax';

/** How many characters are read, at most, in the search for one name. */
const MAX_SEARCHED = 2_000_000;

export function importsOf({ outline: { grammar, root }, text }: Document): Import[] {
  return (root && grammar?.modules?.imports(root, text)) ?? [];
}

/** The search for one name. */
interface Search {
  likely: IndexedFile[];
  /** Whether all the likely files can be read. If not, only the nearest are. */
  isFew: boolean;
  matches: Map<IndexedFile, boolean>;
  last?: { from: string; found: IndexedFile[] };
}

export class Program {
  private count?: number;
  private readonly searches = new Map<string, Search>();

  /** With `ran`, the program is only the files that ran, be they tests or not. */
  constructor(
    readonly snapshot: FileSnapshot,
    private readonly ran?: (file: string) => boolean,
    /** Whether any other file counts as a library, even where the program imports that file. */
    private readonly isClosed = false,
  ) {}

  includes(entry: IndexedFile): boolean {
    return this.ran ? this.ran(entry.file) && languageOf(entry.path).family === 'code' : isProgram(entry);
  }

  /** How many files the program has. */
  get size(): number {
    return (this.count ??= this.snapshot.entries.filter((entry) => this.includes(entry)).length);
  }

  /** A file's text, without the tests that some languages keep at its end. */
  code(entry: IndexedFile): string {
    const { withoutTests } = languageOf(entry.path).grammar ?? {};
    if (!withoutTests) return this.snapshot.text(entry);
    const known = this.snapshot.derived(codeByFile);
    if (!known.has(entry)) known.set(entry, withoutTests(this.snapshot.text(entry)));
    return known.get(entry)!;
  }

  /** The files, in the language of `from`, that have a name where `pattern` matches. The nearest come first. */
  mentioning(from: Document, name: string, pattern: RegExp): IndexedFile[] {
    const family = from.language.grammar?.family;
    const key = `${family} ${pattern}`;
    const nearestFirst = (entries: IndexedFile[]) =>
      entries
        .map((entry) => ({ entry, distance: this.distance(from, entry) }))
        .sort((a, b) => a.distance - b.distance)
        .map(({ entry }) => entry);
    if (!this.searches.has(key)) {
      const likely = filesWith(this.snapshot, name).filter(
        (entry) => this.includes(entry) && (!family || languageOf(entry.path).grammar?.family === family),
      );
      this.searches.set(key, {
        likely,
        isFew: likely.reduce((sum, { size }) => sum + size, 0) <= MAX_SEARCHED,
        matches: new Map(),
      });
    }
    const search = this.searches.get(key)!;
    const { likely, isFew, matches } = search;
    const isMatch = (entry: IndexedFile) => {
      if (!matches.has(entry)) matches.set(entry, hasMatchingLine(this.code(entry), name, pattern));
      return matches.get(entry);
    };
    if (isFew) return nearestFirst((search.likely = likely.filter(isMatch)));
    let room = MAX_SEARCHED;
    if (search.last?.from !== from.path)
      search.last = {
        from: from.path,
        found: nearestFirst(likely).filter((entry) => (room -= entry.size) >= 0 && isMatch(entry)),
      };
    return search.last.found;
  }

  /** The files that are named as one of these words, and have a name where `pattern` matches. */
  namesakes(words: string[], name: string, pattern: RegExp): IndexedFile[] {
    const byStem = this.snapshot.derived(filesByStem);
    return [...new Set(words.flatMap((word) => [word, word.replace(/s$/, '')]))]
      .flatMap((word) => byStem.get(word)?.slice(0, 20) ?? [])
      .filter((entry) => this.includes(entry) && hasMatchingLine(this.code(entry), name, pattern));
  }

  /** How unlikely a file is to share a name with `from`: 0 for the file itself, and 1 for one that it imports. */
  distance(from: Document, entry: IndexedFile): number {
    if (entry.path === from.path) return 0;
    if (this.importedBy(from).has(entry)) return 1;
    return 2 + stepsUp(from.file, entry.file) + HANDICAP[entry.role] / 2;
  }

  private readonly imported = new Map<Document, Set<IndexedFile>>();

  importedBy(document: Document): Set<IndexedFile> {
    let entries = this.imported.get(document);
    if (!entries) {
      entries = new Set(
        document
          .derived(importsOf)
          .flatMap(({ module, name }) => this.module(document, module, name) ?? this.module(document, module) ?? []),
      );
      this.imported.set(document, entries);
    }
    return entries;
  }

  /** The file of a module, or of its submodule `inner`. Undefined for a library. */
  module(from: Document, module: string, inner?: string): IndexedFile | undefined {
    const { modules, family } = from.outline.grammar ?? {};
    if (!modules || (inner !== undefined && !modules.hasSubmodules)) return undefined;
    const { up, segments }: ModulePath = modules.path(module);
    const tail = join(...segments, inner ?? '');
    const path = up === undefined ? tail : join(dirname(from.file), '../'.repeat(up), tail).replace(/\/$/, '');
    const byStem = this.snapshot.derived(filesByStem);
    const matches = [path, join(path, modules.index)].flatMap((wanted) =>
      (byStem.get(basename(wanted)) ?? []).filter((entry) => {
        const stem = withoutExtension(entry.file);
        if (languageOf(entry.path).grammar?.family !== family) return false;
        if (stem === wanted) return up !== undefined || modules.hasSubmodules || /[/@~#$]/.test(module);
        if (up !== undefined || !stem.endsWith(`/${wanted}`)) return false;
        // One bare word is a library, unless it names a file on the way up from the importing file.
        const root = stem.slice(0, -wanted.length);
        return /[./]/.test(module) || (modules.hasSubmodules && (from.file.startsWith(root) || root.endsWith('src/')));
      }),
    );
    return matches
      .filter((entry) => !this.isClosed || this.includes(entry))
      .sort((a, b) => stepsUp(from.file, a.file) - stepsUp(from.file, b.file))[0];
  }
}

/** A pattern is slow on a whole file, so it is tried only on the lines that have the name. */
function hasMatchingLine(text: string, name: string, pattern: RegExp): boolean {
  for (let at = text.indexOf(name); at >= 0; ) {
    const end = text.indexOf('\n', at) + 1 || text.length;
    const start = Math.max(text.lastIndexOf('\n', at) + 1, at - 300);
    if (text.slice(start, Math.min(end, at + 300)).search(pattern) >= 0) return true;
    at = text.indexOf(name, Math.min(end, at + 200));
  }
  return false;
}

function codeByFile(): LRUCache<IndexedFile, string> {
  return new LRUCache({ maxSize: 24_000_000, sizeCalculation: (text) => text.length + 1 });
}

function withoutExtension(file: string): string {
  return file.replace(/\.\w+$/, '');
}

function filesByStem({ entries }: FileSnapshot): Map<string, IndexedFile[]> {
  const byStem = new Map<string, IndexedFile[]>();
  for (const entry of entries) append(byStem, withoutExtension(basename(entry.file)), entry);
  return byStem;
}

/** A pattern for a name as a whole word, with what must stand before and after it. */
export function wordPattern(name: string, before = '', after = '', flags = 'm'): RegExp {
  return new RegExp(`${before}(?<![\\w$])${name.replace(/[^\w]/g, '\\$&')}(?![\\w$])${after}`, flags);
}
