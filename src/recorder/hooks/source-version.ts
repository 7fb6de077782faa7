/** Names the version of the code that a run executes. */

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import type { RunInfo } from '../../common/recorded';

/** Code, templates, prompts and settings. Logs and databases are left out, because a run writes those. */
const SOURCE_FILE =
  /\.([cm]?[jt]sx?|py|ipynb|go|rs|java|kt|cs|rb|php|swift|sh|vue|svelte|mdx?|txt|prompty?|j2|jinja2?|hbs|mustache|liquid|ejs|tmpl|tpl|baml|xml|html|sql|json[c5]?|ya?ml|toml|ini|cfg|lock)$|(^|\/)\.env[^/]*$/i;
const FOREIGN_FOLDER = /^(node_modules|site-packages|__pycache__|\.(?!claude$|github$).*)$/;
/** A folder with one of these holds installed packages or build output. */
const ENVIRONMENT_MARKS = ['pyvenv.cfg', 'conda-meta', 'CACHEDIR.TAG'];
/** Past these limits, a file counts by its size and its time of change, and is not read. */
const [MOST_BYTES_READ, MOST_FILES_READ] = [1e6, 2000];
const MOST_FILES = 50_000;

/** The version is left out for a folder that is too large to be one project, such as a home folder. */
export async function describeSource(workspace: string): Promise<Pick<RunInfo, 'commit' | 'sourceVersion'>> {
  const git = (...args: string[]) =>
    promisify(execFile)('git', ['-c', 'core.fsmonitor=false', ...args], { cwd: workspace, maxBuffer: 2 ** 28 }).then(
      ({ stdout }) => stdout,
      () => '',
    );
  const [commit, staged, changed] = await Promise.all([
    git('rev-parse', '--verify', '--quiet', 'HEAD'),
    git('ls-files', '-z', '--stage'),
    git('ls-files', '-z', '--modified', '--others', '--exclude-standard', '--exclude=node_modules'),
  ]);
  // git already knows the hash of each file that has not changed. Other files are hashed in the same way.
  const hashes = new Map([...staged.matchAll(/\d+ (\w+) \d\t([^\0]+)/g)].map(([, hash, file = '']) => [file, hash]));
  // git ignores `.env`, but a change there is a change of the program.
  const unhashed = staged ? [...changed.split('\0'), '.env'] : await listFiles(workspace);
  const version = unhashed.length < MOST_FILES ? await hashSource(workspace, hashes, unhashed) : undefined;
  return { commit: commit.trim() || undefined, sourceVersion: version };
}

async function listFiles(workspace: string): Promise<string[]> {
  const [folders, files] = [[''], [] as string[]];
  for (const folder of folders) {
    if (files.length >= MOST_FILES) break;
    const entries = await fs.readdir(path.join(workspace, folder), { withFileTypes: true }).catch(() => []);
    if (folder && entries.some(({ name }) => ENVIRONMENT_MARKS.includes(name))) continue;
    for (const entry of entries) {
      if (!entry.isDirectory()) files.push(folder + entry.name);
      else if (!FOREIGN_FOLDER.test(entry.name)) folders.push(`${folder}${entry.name}/`);
    }
  }
  return files;
}

async function hashSource(workspace: string, hashes: Map<string, string | undefined>, unhashed: string[]) {
  const files = unhashed.filter((file) => SOURCE_FILE.test(file));
  const next = files.values();
  const hashSome = async () => {
    for (const file of next)
      hashes.set(file, await hashFile(path.join(workspace, file), files.length <= MOST_FILES_READ));
  };
  await Promise.all(Array.from({ length: 8 }, hashSome));
  const lines = [...hashes].flatMap(([file, hash]) => (hash && SOURCE_FILE.test(file) ? `${hash} ${file}` : []));
  return createHash('sha1').update(lines.sort().join('\n')).digest('hex').slice(0, 12);
}

async function hashFile(file: string, mayRead: boolean): Promise<string | undefined> {
  try {
    const stats = await fs.stat(file);
    if (!mayRead || !stats.isFile() || stats.size > MOST_BYTES_READ) return `${stats.size}@${stats.mtimeMs}`;
    const bytes = await fs.readFile(file);
    return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
  } catch {
    return undefined;
  }
}
