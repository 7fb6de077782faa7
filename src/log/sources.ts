import fs from 'node:fs';
import path from 'node:path';
import { fdir } from 'fdir';

export const STANDARD_INPUT = '-';

const LOG_NAME = /\.(jsonl|ndjson|json)(\.gz)?$/i;
/** What Python's logging and logrotate add to the name of an older part of a log: a number or a date. */
const ROTATED = /(?:\.(\d{1,4})|[.-]\d{4}-?\d\d-?\d\d[\d_-]*)(?:\.gz)?$/;
/** Claude Code keeps these beside its logs: the bodies that an `index.jsonl` names, and notes on subagents. */
const COMPANION = /\.(request|response|meta)\.json$/;
const NEVER_ENTERED = new Set(['node_modules', '.git']);
const GLOB = /[*?[{]/;

export interface Listing {
  /** In the order of the sources, then by name. A file that was named outright is listed even if it is not there. */
  files: Set<string>;
  /** The folders and globs that hold no log at present. */
  empty: { path: string; isGlob: boolean }[];
  /** The folders and links whose changes could change the files. */
  watched: Set<string>;
}

type GlobCompiler = (pattern: string) => (name: string) => boolean;

/**
 * Finds the logs that these files, folders and globs stand for at present. One that starts with `!` excludes. With
 * `withRelated`, a log comes with its rotated parts, and a Claude Code session with its subagents.
 */
export async function listLogs(sources: string[], withRelated: boolean): Promise<Listing> {
  const picomatch = sources.some((source) => GLOB.test(source)) ? (await import('picomatch')).default : undefined;
  const matcher: GlobCompiler = (pattern) => picomatch?.(pattern, { dot: true }) ?? ((name) => name === pattern);
  const isExclusion = (source: string) => source.startsWith('!') && !fs.existsSync(source);
  const exclusions = sources.filter(isExclusion).map((source) => excluding(source.slice(1), matcher));
  const finder = new LogFinder(matcher, withRelated, (file) => exclusions.some((excludes) => excludes(file)));
  for (const source of sources) if (!isExclusion(source)) finder.add(source);
  return finder.listing;
}

/** Whatever exists of a path is literal, as `app/[id]` is. The rest may be a pattern. */
function split(source: string): { whole: string; root: string; rest: string } {
  const whole = path.resolve(source);
  let root = whole;
  while (!fs.existsSync(root) && root !== path.dirname(root)) root = path.dirname(root);
  return { whole, root, rest: relative(root, whole) };
}

const relative = (root: string, file: string) => path.relative(root, file).replaceAll(path.sep, '/');

/** Whether a file is what the source names, is an older part of that, or lies in such a folder. */
function excluding(source: string, matcher: GlobCompiler): (file: string) => boolean {
  const { root, rest } = split(source);
  const matches = rest === '' ? (name: string) => name === '' : matcher(rest);
  return (file) => {
    const names = relative(root, file.replace(ROTATED, '')).split('/');
    if (names[0] === '..') return file === root;
    return matches('') || names.some((_, last) => matches(names.slice(0, last + 1).join('/')));
  };
}

class LogFinder {
  readonly listing: Listing = { files: new Set(), empty: [], watched: new Set() };
  private readonly folders = new Map<string, string[]>();

  constructor(
    private readonly matcher: GlobCompiler,
    private readonly withRelated: boolean,
    private readonly isExcluded: (file: string) => boolean,
  ) {}

  add(source: string): void {
    const { files, empty } = this.listing;
    if (source === STANDARD_INPUT) return void files.add(source);
    const { whole, root, rest } = split(source);
    const isGlob = GLOB.test(rest);
    let found: string[];
    if (isGlob) found = this.matches(root, rest.split('/'));
    else if (isFolder(whole)) found = this.logsIn(whole);
    else found = this.named(whole, rest === '' ? path.dirname(whole) : root);
    found = found.filter((file) => !this.isExcluded(file));
    if (found.length === 0 && (isGlob || isFolder(whole))) empty.push({ path: whole, isGlob });
    for (const file of oldestFirst(found)) files.add(file);
  }

  private named(file: string, nearestFolder: string): string[] {
    const { watched } = this.listing;
    watched.add(nearestFolder);
    if (attempt(() => fs.lstatSync(file))?.isSymbolicLink()) watched.add(file);
    if (!this.withRelated) return [file];
    const older = this.entriesOf(path.dirname(file)).filter(
      (other) => other.startsWith(file) && other !== file && other.replace(ROTATED, '') === file,
    );
    const session = file.replace(/\.jsonl$/, '');
    const subagents = path.join(session, 'subagents');
    if (isFolder(session)) watched.add(session);
    return [file, ...older, ...(isFolder(subagents) ? this.logsIn(subagents) : [])];
  }

  private logsIn(folder: string): string[] {
    return this.filesIn(folder, isLogName);
  }

  private matches(folder: string, [part = '', ...rest]: string[]): string[] {
    // A part that is `**`, or has half a brace, can lead through any folder.
    if (/\*\*|\{[^}]*$/.test(part)) {
      const matches = this.matcher([part, ...rest].join('/'));
      return this.filesIn(folder, (file) => {
        const name = relative(folder, file);
        if (matches(name) || this.isPartOfMatch(name, matches)) return !isBodyFile(file);
        const names = name.split('/');
        return isLogName(file) && names.some((_, last) => matches(names.slice(0, last).join('/')));
      });
    }
    const matches = this.matcher(part);
    this.listing.watched.add(folder);
    return this.entriesOf(folder).flatMap((file) => {
      const name = path.basename(file);
      const isMatch = matches(name);
      if (!isMatch && !this.isPartOfMatch(name, matches)) return [];
      if (!isFolder(file)) return rest.length === 0 && !isBodyFile(file) && this.isFile(file) ? [file] : [];
      if (!isMatch) return [];
      if (rest.length > 0) return this.matches(file, rest);
      return NEVER_ENTERED.has(name) ? [] : this.logsIn(file);
    });
  }

  private isPartOfMatch(name: string, matches: (name: string) => boolean): boolean {
    return this.withRelated && ROTATED.test(name) && matches(name.replace(ROTATED, ''));
  }

  /** The wanted files at any depth. A folder that cannot be listed is given as a file, so that its error is shown. */
  private filesIn(root: string, isWanted: (file: string) => boolean): string[] {
    const unreadable: string[] = [];
    const isLeftOut = (folder: string) => {
      if (this.isExcluded(folder)) return true;
      this.listing.watched.add(folder);
      if (attempt(() => fs.accessSync(folder, fs.constants.R_OK) ?? true)) return false;
      unreadable.push(folder);
      return true;
    };
    if (isLeftOut(root)) return unreadable;
    const files = new fdir()
      .withFullPaths()
      .exclude((name, folder) => NEVER_ENTERED.has(name) || isLeftOut(path.resolve(folder)))
      .filter((file) => isWanted(file) && this.isFile(file))
      .crawl(root)
      .sync();
    return [...files, ...unreadable.filter((folder) => isWanted(path.join(folder, 'log.jsonl')))];
  }

  /** Links to files count. Links to folders are not followed, as they can loop. */
  private isFile(file: string): boolean {
    const entry = attempt(() => fs.lstatSync(file));
    if (!entry?.isSymbolicLink()) return entry?.isFile() === true;
    const linksToFile = attempt(() => fs.statSync(file))?.isFile() === true;
    if (linksToFile) this.listing.watched.add(file);
    return linksToFile;
  }

  /** A shell's glob can name thousands of files in one folder, so each folder is listed once. */
  private entriesOf(folder: string): string[] {
    const entries =
      this.folders.get(folder) ?? attempt(() => fs.readdirSync(folder))?.map((name) => path.join(folder, name)) ?? [];
    this.folders.set(folder, entries);
    return entries;
  }
}

function isLogName(file: string): boolean {
  return LOG_NAME.test(file.replace(ROTATED, '')) && !COMPANION.test(file);
}

function isBodyFile(file: string): boolean {
  return COMPANION.test(file) && fs.existsSync(path.join(path.dirname(file), 'index.jsonl'));
}

/** By name, but with the older parts of a log before it: `log.2`, `log.1`, `log`. Dates are in order by name. */
function oldestFirst(files: string[]): string[] {
  const rankOf = (file: string) => {
    const rotated = ROTATED.exec(file);
    if (!rotated) return `${file}\0~`;
    return `${file.slice(0, rotated.index)}\0${rotated[1] ? 99_999 - Number(rotated[1]) : rotated[0]}`;
  };
  const ranked = files.map((file) => ({ file, rank: rankOf(file) }));
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map(({ file }) => file);
}

function isFolder(file: string): boolean {
  return attempt(() => fs.statSync(file, { throwIfNoEntry: false }))?.isDirectory() === true;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
