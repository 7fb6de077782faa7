import { open, readdir, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join, relative, sep } from 'node:path';
import { asString, tryParse } from '../common/json';
import type { FoundLog } from './api';
import { codexTitles, sessionTitle } from './log-titles';

/** The logs of these workspace folders, and Claude Code's and Codex's sessions in them, newest first. */
export async function findLogs(roots: string[]): Promise<FoundLog[]> {
  if (roots.length === 0) return [];
  // An agent records its folder with links resolved.
  const folders = [
    ...new Set([...roots, ...(await Promise.all(roots.map((root) => realpath(root).catch(() => root))))]),
  ];
  const lists = await Promise.all([...roots.map(workspaceLogs), claudeCodeLogs(folders), codexLogs(folders)]);
  const byPath = new Map(lists.flat().map((log) => [log.path, log]));
  return [...byPath.values()].sort((a, b) => b.modified - a.modified);
}

const JSON_LINES = /\.(jsonl|ndjson)(\.gz)?$/i;
const TOOL_FOLDERS = new Set(['.cacheblame', '.claude-trace', '.traces']);
const LIKELY_PATH = /(^|[^a-z])(logs?|traces?|requests?|usage|transcripts?|sessions?|calls|spans|llm|batch)([^a-z]|$)/i;
const NEVER_LOGS = /^(\..*|node_modules|venv|site-packages|vendor|target|dist|build|__pycache__)$/;
const MAX_DEPTH = 3;
const MAX_FOLDERS = 500;

/** By name alone, nearest first, and in few enough folders that a huge workspace takes no longer. */
async function workspaceLogs(root: string): Promise<FoundLog[]> {
  const paths: string[] = [];
  let level = [root];
  for (let depth = 0, budget = MAX_FOLDERS; depth <= MAX_DEPTH; depth++) {
    const entries = (await Promise.all(level.map(entriesOf))).flat();
    const files = entries.filter(({ path, folder }) => !folder && JSON_LINES.test(path));
    paths.push(
      ...files.map(({ path }) => path).filter((path) => depth === 0 || LIKELY_PATH.test(relative(root, path))),
    );
    for (const { name, path } of entries) if (TOOL_FOLDERS.has(name)) paths.push(...(await filesUnder(path, 2)));
    const inner = entries.filter(({ name, folder }) => folder && !NEVER_LOGS.test(name));
    level = inner.slice(0, budget).map(({ path }) => path);
    budget -= level.length;
  }
  return describe(paths, 'workspace');
}

async function claudeCodeLogs(folders: string[]): Promise<FoundLog[]> {
  const configured = process.env.CLAUDE_CONFIG_DIR?.split(',').map((path) => path.trim()) ?? [];
  const config = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const homes = new Set([...configured.filter(Boolean), join(homedir(), '.claude'), join(config, 'claude')]);
  const projects = (await Promise.all([...homes].map((home) => entriesOf(join(home, 'projects'))))).flat();
  // Claude Code shortens a name past 200 characters, and adds a hash.
  const names = folders.map((folder) => folder.replace(/[^a-zA-Z0-9]/g, '-').slice(0, 200));

  const candidates = projects.filter(({ name }) =>
    names.some((start) => `${sameCase(name)}-`.startsWith(`${sameCase(start)}-`)),
  );
  const entries = (await Promise.all(candidates.map(({ path }) => entriesOf(path)))).flat();
  const sessions = entries.filter(({ name, folder }) => !folder && name.endsWith('.jsonl')).map(({ path }) => path);
  // Many folders share one name (`app/server` and `app-server`, `商店` and `工资`), so each session is asked for its own.
  return sessionsIn(folders, sessions, 'claude-code', sessionTitle);
}

/** Codex files all sessions by date, so each must be asked for its folder. Only this many of the newest are. */
const MAX_ROLLOUTS = 2000;

async function codexLogs(folders: string[]): Promise<FoundLog[]> {
  const home = process.env.CODEX_HOME || join(homedir(), '.codex');
  const lists = await Promise.all(['archived_sessions', 'sessions'].map((name) => filesUnder(join(home, name), 3)));
  const titles = await codexTitles(home);
  const titleOf = async (path: string) =>
    titles.get(/[\da-f-]{36}(?=\.jsonl$)/.exec(path)?.[0] ?? '') ?? sessionTitle(path);
  return sessionsIn(folders, lists.flat().sort().slice(-MAX_ROLLOUTS), 'codex', titleOf);
}

const OPEN_AT_ONCE = 32;

/** The sessions that started in one of the folders. The others are read no further than the folder that they name. */
async function sessionsIn(
  folders: string[],
  paths: string[],
  origin: FoundLog['origin'],
  titleOf: (path: string) => Promise<string | undefined>,
): Promise<FoundLog[]> {
  const look = async (log: FoundLog) =>
    isInside(await recordedFolder(log.path), folders) ? [{ ...log, title: await titleOf(log.path) }] : [];
  const waiting = await describe(paths, origin);
  const found: FoundLog[] = [];
  while (waiting.length > 0) found.push(...(await Promise.all(waiting.splice(0, OPEN_AT_ONCE).map(look))).flat());
  return found;
}

/** Claude Code writes the folder after the first message, which may hold a pasted image. */
const FOLDER_WITHIN_BYTES = 8 << 20;
const CWD = /"cwd": ?("(?:[^"\\]|\\.)*")/;

/** The first `cwd` in a log. It is read in small steps, as the user has not opened it, and no further than that. */
async function recordedFolder(path: string): Promise<string | undefined> {
  const file = await open(path).catch(() => undefined);
  if (!file) return undefined;
  try {
    let start = Buffer.alloc(0);
    while (start.length < FOLDER_WITHIN_BYTES) {
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(Math.max(512, start.length >> 2)) });
      if (bytesRead === 0) break;
      start = Buffer.concat([start, buffer.subarray(0, bytesRead)]);
      const quoted = CWD.exec(start.toString())?.[1];
      if (quoted) return asString(tryParse(quoted));
    }
    return undefined;
  } catch {
    return undefined;
  } finally {
    await file.close();
  }
}

function isInside(path: string | undefined, folders: string[]): boolean {
  if (path === undefined || !isAbsolute(path)) return false;
  return folders.map((folder) => relative(folder, path)).some((way) => way.split(sep)[0] !== '..' && !isAbsolute(way));
}

/** Windows programs disagree on the case of a drive letter. */
function sameCase(name: string): string {
  return process.platform === 'win32' ? name.toLowerCase() : name;
}

interface FolderEntry {
  name: string;
  path: string;
  folder: boolean;
}

async function entriesOf(folder: string): Promise<FolderEntry[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries.map((entry) => ({ name: entry.name, path: join(folder, entry.name), folder: entry.isDirectory() }));
}

async function filesUnder(folder: string, depth: number): Promise<string[]> {
  const entries = await entriesOf(folder);
  const inner = depth > 0 ? entries.filter((entry) => entry.folder) : [];
  const deeper = await Promise.all(inner.map(({ path }) => filesUnder(path, depth - 1)));
  const files = entries.filter((entry) => !entry.folder && JSON_LINES.test(entry.name));
  return [...files.map(({ path }) => path), ...deeper.flat()];
}

async function describe(paths: string[], origin: FoundLog['origin']): Promise<FoundLog[]> {
  const stats = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  return paths.flatMap((path, i) => {
    const file = stats[i];
    return file?.isFile() ? [{ path, origin, modified: file.mtimeMs, size: file.size }] : [];
  });
}
