import { execFile } from 'node:child_process';
import { basename, dirname } from 'node:path';
import type { Commit, SourceRange } from '../types';

const TIMEOUT_MS = 3000;

/** The commit that last changed a line of a file with this text. Undefined outside Git, and for a line that is new. */
export function lastCommit({ path, line }: SourceRange, text: string): Promise<Commit | undefined> {
  const options = ['--porcelain', '--no-textconv', '--contents', '-', '-L', `${line},${line}`];
  // A repository's own settings can name programs for Git to run. A partial clone would ask its server for old files.
  const args = ['-c', 'core.fsmonitor=false', 'blame', ...options, '--', basename(path)];
  const env = { ...process.env, GIT_NO_LAZY_FETCH: '1', GIT_OPTIONAL_LOCKS: '0' };
  return new Promise((resolve) => {
    const git = execFile('git', args, { cwd: dirname(path), env, timeout: TIMEOUT_MS }, (error, output) => {
      const field = (name: string) => new RegExp(`^${name} (.*)`, 'm').exec(output)?.[1] ?? '';
      const hash = output.slice(0, 7);
      const commit = {
        hash,
        author: field('author'),
        time: Number(field('author-time')) * 1000,
        subject: field('summary'),
      };
      resolve(error || /^0*$/.test(hash) ? undefined : commit);
    });
    // Git may exit before it has read its input.
    git.stdin?.on('error', () => {}).end(text);
  });
}
