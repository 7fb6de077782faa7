import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, test } from 'vitest';
import { cliJson } from '../cli/run';
import floors from './floors.json';
import { Score } from './score';

const programs = path.join(import.meta.dirname, 'programs');
const score = new Score();

async function scoreProgram(name) {
  const cwd = path.join(programs, name);
  const { cause, kind, right } = JSON.parse(fs.readFileSync(path.join(cwd, 'expected.json'), 'utf8'));
  const { problems } = await cliJson(['report', 'recording.jsonl.gz', '--workspace', 'app'], { cwd });
  const faults = problems.filter(({ severity }) => severity === 'fault');
  const causes = faults.map((fault) => fault.cause);
  if (!cause) return score.add('no false alarm', faults.length === 0, name, causes);

  const problem = faults.find((fault) => [cause].flat().includes(fault.cause));
  score.add('one fault with its cause', problem && faults.length === 1, name, causes);
  const { file, line, confidence } = problem?.source ?? {};
  const isOnLine = right.some(({ file: wanted, from, to = from }) => file === wanted && from <= line && line <= to);
  score.add(`line, ${kind}`, isOnLine, name, [file, line]);
  if (confidence === 'high') score.add('high confidence', isOnLine, name, [file, line]);
}

beforeAll(async () => {
  for (const entry of fs.readdirSync(programs, { withFileTypes: true }))
    if (entry.isDirectory()) await scoreProgram(entry.name);
}, 300_000);

test.each(Object.keys(floors.programs))('recorded programs: %s', (figure) => score.expectFloor('programs', figure));
