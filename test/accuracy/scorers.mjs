/**
 * Runs the scorers of a larger corpus, which is kept outside the project because it quotes vendors' prompts, and holds
 * their figures to `scorer-floors.json`. Usage: node test/accuracy/scorers.mjs FOLDER
 */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const floors = JSON.parse(fs.readFileSync(new URL('scorer-floors.json', import.meta.url), 'utf8'));

for (const [scorer, figures] of Object.entries(floors)) {
  const options = { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] };
  const { stdout } = spawnSync(process.execPath, [path.join(process.argv[2], scorer), '--verbose'], options);
  console.log(stdout);
  for (const [figure, floor] of Object.entries(figures)) {
    const line = stdout.split('\n').find((text) => /^(ok|SHORT) /.test(text) && text.includes(figure)) ?? '';
    const [, right, of] = /: (\d+)\/(\d+) \(target/.exec(line) ?? [];
    // A floor is a share, as the corpus grows. A figure that is no count, such as an error, has its own target.
    if (floor === 'target' ? line.startsWith('ok') : Number(right) / Number(of) >= floor) continue;
    console.error(`Under its floor of ${floor}: ${line || figure}`);
    process.exitCode = 1;
  }
}
