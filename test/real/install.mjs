/** Installs the named sets of real programs, or all of them. Needs micromamba. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describeEnvironment, environmentNames } from './environments.mjs';

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : environmentNames()) {
  const { conda, npm, folder, bin, marker } = describeEnvironment(name);
  if (fs.existsSync(marker)) continue;
  console.log(`Installing ${name}`);
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  const options = { cwd: folder, stdio: 'inherit', env: { ...process.env, PATH: `${bin}:${process.env.PATH}` } };
  if (conda) {
    const packages = conda.trim().split(/\s+/);
    execFileSync(
      'micromamba',
      ['create', '-y', '-q', '-p', path.dirname(bin), '-c', 'conda-forge', ...packages],
      options,
    );
  }
  if (npm) {
    fs.writeFileSync(path.join(folder, 'package.json'), npm);
    execFileSync('npm', ['install', '--silent', '--no-audit', '--no-fund'], options);
  }
  fs.writeFileSync(marker, '');
}
