import { type Dirent, existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';

/** Left out even where no `.gitignore` says so. */
const FOREIGN =
  /^(?:\.git|\.hg|\.svn|\.cacheblame|node_modules|site-packages|__pycache__|\.venv|\.tox|\.next|\.\w+_cache)$/;

/** The patterns of one ignore file, and those that apply from further up. */
interface IgnoreRules {
  folder: string;
  patterns: Ignore;
  outer?: IgnoreRules;
}

function withRules(outer: IgnoreRules | undefined, folder: string, name = '.gitignore'): IgnoreRules | undefined {
  try {
    return {
      folder,
      outer,
      patterns: ignore({ allowRelativePaths: true }).add(readFileSync(join(folder, name), 'utf8')),
    };
  } catch {
    return outer;
  }
}

function isIgnored(rules: IgnoreRules | undefined, path: string, isFolder: boolean): boolean {
  for (let next = rules; next; next = next.outer) {
    const inside = path.slice(next.folder.length + (next.folder.endsWith(sep) ? 0 : 1)).replaceAll(sep, '/');
    const { ignored, unignored } = next.patterns.test(isFolder ? `${inside}/` : inside);
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The rules that reach a workspace folder from the repository around it, unless they ignore the folder itself. */
function inheritedRules(root: string): IgnoreRules | undefined {
  const above = [root];
  while (!existsSync(join(above[0]!, '.git'))) {
    if (dirname(above[0]!) === above[0]) return undefined;
    above.unshift(dirname(above[0]!));
  }
  const excluded = withRules(undefined, above[0]!, join('.git', 'info', 'exclude'));
  const rules = above.slice(0, -1).reduce((outer, folder) => withRules(outer, folder), excluded);
  return above.length > 1 && isIgnored(rules, root, true) ? undefined : rules;
}

/** Lists files as Git would. Like Git it follows no links, so it cannot loop or leave the workspace. */
export class FileTree {
  /** Each folder that was listed, with the rules in force in it. */
  private readonly folders = new Map<string, IgnoreRules | undefined>();

  constructor(private readonly roots: string[]) {}

  /** Every file of the workspace. */
  *all(): Generator<string> {
    this.folders.clear();
    for (const root of this.roots) if (!this.folders.has(root)) yield* this.list(root, inheritedRules(root));
  }

  /** The files at or under a path that has changed. */
  *at(path: string): Generator<string> {
    const folder = dirname(path);
    if (this.roots.includes(path)) return yield* this.list(path, inheritedRules(path));
    if (!this.folders.has(folder)) {
      // The folder is new, or it is ignored.
      if (this.rootOf(folder)) yield* this.at(folder);
      return;
    }
    try {
      yield* this.entry(path, lstatSync(path), this.folders.get(folder));
    } catch {
      this.folders.delete(path);
    }
  }

  isFolder(path: string): boolean {
    return this.folders.has(path);
  }

  /** The path relative to its workspace folder. */
  nameOf(path: string): string {
    const root = this.rootOf(path);
    return root ? path.slice(root.length + (root.endsWith(sep) ? 0 : 1)).replaceAll(sep, '/') : basename(path);
  }

  private rootOf(path: string): string | undefined {
    return this.roots.find((root) => path === root || path.startsWith(root.endsWith(sep) ? root : root + sep));
  }

  private *list(folder: string, outer: IgnoreRules | undefined): Generator<string> {
    let entries: Dirent[];
    try {
      entries = readdirSync(folder, { withFileTypes: true });
    } catch {
      return;
    }
    const has = (name: string) => entries.some((entry) => entry.name === name);
    if (has('pyvenv.cfg') && !this.roots.includes(folder)) return;
    const rules = has('.gitignore') ? withRules(outer, folder) : outer;
    this.folders.set(folder, rules);
    for (const entry of entries) yield* this.entry(join(folder, entry.name), entry, rules);
  }

  private *entry(
    path: string,
    type: Pick<Dirent, 'isFile' | 'isDirectory'>,
    rules: IgnoreRules | undefined,
  ): Generator<string> {
    if (type.isFile()) {
      if (!isIgnored(rules, path, false)) yield path;
    } else if (type.isDirectory() && !FOREIGN.test(basename(path)) && !isIgnored(rules, path, true)) {
      yield* this.list(path, rules);
    }
  }
}
