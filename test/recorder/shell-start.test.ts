import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { awaitShell } from '../../src/recorder/shell-start';
import { closedAfter, scratch } from './harness';

/** `SHELLS` names more of them, such as "zsh fish", on a machine that has them. */
const shells = ['sh', 'bash', ...(process.env.SHELLS?.split(' ') ?? [])];

test.each(shells)(
  '%s reports its own environment, and gets the recorder’s variables back as they are',
  async (shell) => {
    const odd = `it's "$HOME" \\ \\' \`id\` 好\nnext`;
    let seen;
    const { line } = await closedAfter(
      awaitShell(async (env) => {
        seen = env;
        return { variables: { ODD: odd }, notes: ['100% $ready'] };
      }),
    );
    const script = `export NODE_OPTIONS='--require ./missing.js'; export TEAM_KEY=k;${line}; printenv ODD`;
    const { stdout } = await promisify(execFile)(shell, ['-c', script], {
      env: { PATH: process.env.PATH, HOME: scratch() },
    });
    expect(seen).toMatchObject({ NODE_OPTIONS: '--require ./missing.js', TEAM_KEY: 'k' });
    expect(stdout).toBe(`100% $ready\n${odd}\n`);
    expect(fs.existsSync(line.split("'")[1])).toBe(false);
  },
);
