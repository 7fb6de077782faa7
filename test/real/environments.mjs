/**
 * Real programs from conda-forge and npm. Each folder in `environments/` lists one set, in `conda.txt`, `package.json`
 * or both. A set is installed once, outside the project, in a folder that is named after its lists.
 */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const lists = fileURLToPath(new URL('environments', import.meta.url));

export const environmentNames = () => fs.readdirSync(lists);

export function describeEnvironment(name) {
  const [conda, npm] = ['conda.txt', 'package.json']
    .map((list) => path.join(lists, name, list))
    .map((list) => (fs.existsSync(list) ? fs.readFileSync(list, 'utf8') : ''));
  const hash = createHash('sha1').update(conda).update(npm).digest('hex').slice(0, 8);
  const folder = path.join(os.tmpdir(), 'cacheblame-environments', `${name}-${hash}`);
  const modules = path.join(folder, 'node_modules');
  const bin = path.join(folder, 'conda', 'bin');
  const PATH = [path.join(modules, '.bin'), bin, path.dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  return { conda, npm, folder, modules, bin, PATH, marker: path.join(folder, 'complete') };
}

/** An installed set: its `PATH`, its `bin` folder from conda-forge, and its `modules` folder from npm. */
export function environment(name) {
  const { marker, PATH, bin, modules } = describeEnvironment(name);
  if (!fs.existsSync(marker)) throw new Error(`${name} is not installed. Run: npm run install:real -- ${name}`);
  return { PATH, bin, modules };
}
