import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'dotenv';
import type { Environment } from '../upstreams';

const envFile = /^\.env(\.(?!example$|sample$|template$).+)?$/;

/** The variables in a folder's `.env` files, which a program that no hook reaches may load too. */
export function readEnvFiles(folder: string): Environment[] {
  return fs.readdirSync(folder).flatMap((name) => {
    const file = path.join(folder, name);
    try {
      // `.env` may be a Python environment's folder, or a pipe that a password manager feeds.
      return envFile.test(name) && fs.statSync(file).isFile() ? [parse(fs.readFileSync(file))] : [];
    } catch {
      // The program runs as the same user, so it cannot read this file either.
      return [];
    }
  });
}
