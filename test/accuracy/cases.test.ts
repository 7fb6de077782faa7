import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, test } from 'vitest';
import { cliJson } from '../cli/run';
import floors from './floors.json';
import { Score } from './score';

const cases = path.join(import.meta.dirname, 'cases');
const score = new Score();

async function scoreCase(name) {
  const cwd = path.join(cases, name);
  const expected = JSON.parse(fs.readFileSync(path.join(cwd, 'expected.json'), 'utf8'));
  const { findings } = await cliJson(['report', 'log.jsonl', '--workspace', 'workspace'], { cwd });
  const labelled = new Set(expected.findings.map(({ line }) => line));
  const alarms = findings.filter(({ severity, line }) => severity === 'fault' && !labelled.has(line));
  score.add(
    'no false alarm',
    alarms.length === 0,
    name,
    alarms.map(({ line, cause }) => [line, cause]),
  );
  for (const want of expected.findings) {
    const got = findings.find(({ line }) => line === want.line) ?? {};
    const where = `${name}:${want.line}`;
    score.add('cause', [want.cause].flat().includes(got.cause), where, got.cause);
    const isSameByte = got.path === want.path && (want.byte === undefined || got.byte === want.byte);
    if (want.path) score.add('first byte', isSameByte, where, [got.path, got.byte]);
    if (!want.source) continue;
    const { file, line, confidence } = got.source ?? {};
    const isOnLine = file === want.source.file && [want.source.line, want.source.also].includes(line);
    score.add(`line, ${expected.sourceKind}`, isOnLine, where, [file, line]);
    if (confidence === 'high') score.add('high confidence', isOnLine, where, [file, line]);
  }
}

beforeAll(async () => {
  for (const entry of fs.readdirSync(cases, { withFileTypes: true }))
    if (entry.isDirectory()) await scoreCase(entry.name);
}, 300_000);

test.each(Object.keys(floors.cases))('labelled logs: %s', (figure) => score.expectFloor('cases', figure));
