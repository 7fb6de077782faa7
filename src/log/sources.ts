import fs from 'node:fs';
import path from 'node:path';

export const STANDARD_INPUT = '-';

const LOG_NAME = /\.(jsonl|ndjson|json)(\.gz)?$/i;
/** Claude Code keeps these beside its logs: the bodies that an `index.jsonl` names, and notes on subagents. */
const COMPANION = /\.(request|response|meta)\.json$/;
const NEVER_ENTERED = new Set(['node_modules', '.git']);
const GLOB = /[*?[{]/;

export interface Listing {
  /** In the order of the sources, then by name. One that was named outright is listed even if it is not there. */
  files: Set<string>;
  /** The folders and links whose changes could change the files. */
  watched: Set<string>;
}

/** Finds the logs that these files, folders and globs stand for at present. */
export async function listLogs(sources: string[], options: { listUnmatched: boolean }): Promise<Listing> {
  const listing: Listing = { files: new Set(), watched: new Set() };
  for (const source of sources) {
    if (source === STANDARD_INPUT) {
      listing.files.add(source);
      continue;
    }
    const whole = path.resolve(source);
    // Whatever exists is literal, as `app/[id]` is.
    let root = whole;
    while (!fs.existsSync(root) && root !== path.dirname(root)) root = path.dirname(root);
    const rest = path.relative(root, whole).replaceAll(path.sep, '/');
    let found = [whole];
    if (GLOB.test(rest)) {
      found = (await matchGlob(root, rest, listing.watched)).sort();
      if (found.length === 0 && options.listUnmatched) found = [whole];
    } else if (rest === '' && isFolder(whole)) {
      found = logsIn(whole, listing.watched).sort();
    } else {
      listing.watched.add(rest === '' ? path.dirname(whole) : root);
      if (attempt(() => fs.lstatSync(whole))?.isSymbolicLink()) listing.watched.add(whole);
    }
    for (const file of found) listing.files.add(file);
  }
  return listing;
}

function logsIn(folder: string, watched: Set<string>): string[] {
  const logs = entriesOf(folder, watched)?.flatMap((entry) => {
    const { name } = entry;
    const file = path.join(folder, name);
    if (entry.isDirectory()) return NEVER_ENTERED.has(name) ? [] : logsIn(file, watched);
    return LOG_NAME.test(name) && !COMPANION.test(name) && isFile(entry, file, watched) ? [file] : [];
  });
  // A folder that cannot be listed is given as a log, so that its error is shown.
  return logs ?? [folder];
}

async function matchGlob(root: string, pattern: string, watched: Set<string>): Promise<string[]> {
  const { default: picomatch } = await import('picomatch');
  const matches = picomatch(pattern, { dot: true });
  // Only folders that the pattern could lead through are entered. A part that is `**` or has half a brace leads anywhere.
  const parts = pattern.split('/');
  const open = parts.findIndex((part) => part.includes('**') || /\{[^}]*$/.test(part));
  const leads = parts.slice(0, open < 0 ? -1 : open).map((part) => picomatch(part, { dot: true }));
  const found: string[] = [];

  const visit = (folder: string, prefix: string, depth: number) => {
    const entries = entriesOf(folder, watched) ?? [];
    const indexed = entries.some(({ name }) => name === 'index.jsonl');
    for (const entry of entries) {
      const { name } = entry;
      const file = path.join(folder, name);
      const lead = leads[depth];
      if (lead ? lead(name) && isFolder(file) : open >= 0 && entry.isDirectory() && !NEVER_ENTERED.has(name)) {
        visit(file, `${prefix}${name}/`, depth + 1);
      } else if (!matches(prefix + name)) {
        continue;
      } else if (entry.isDirectory()) {
        if (!NEVER_ENTERED.has(name)) for (const log of logsIn(file, watched)) found.push(log);
      } else if (!(indexed && COMPANION.test(name)) && isFile(entry, file, watched)) {
        found.push(file);
      }
    }
  };
  visit(root, '', 0);
  return found;
}

function entriesOf(folder: string, watched: Set<string>): fs.Dirent[] | undefined {
  watched.add(folder);
  return attempt(() => fs.readdirSync(folder, { withFileTypes: true }));
}

/** Links to files count. Links to folders are not followed, as they can loop. */
function isFile(entry: fs.Dirent, file: string, watched: Set<string>): boolean {
  if (!entry.isSymbolicLink()) return entry.isFile();
  const linksToFile = attempt(() => fs.statSync(file))?.isFile() === true;
  if (linksToFile) watched.add(file);
  return linksToFile;
}

function isFolder(file: string): boolean {
  return attempt(() => fs.statSync(file))?.isDirectory() === true;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
