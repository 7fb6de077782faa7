import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../recorder/harness';
import { cliPath, run } from './run';

test('the launcher runs the bundle as it is now, after an edit of the same length too', async () => {
  const cwd = scratch();
  fs.copyFileSync(cliPath, path.join(cwd, 'cli.js'));
  for (const word of ['one', 'two']) {
    fs.writeFileSync(path.join(cwd, 'cli-main.js'), `console.log('${word}')`);
    expect((await run(process.execPath, ['cli.js'], { cwd })).stdout).toBe(`${word}\n`);
  }
});
