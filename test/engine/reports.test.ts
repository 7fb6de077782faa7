import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { createEngine } from '../../src/engine/engine';
import { checkProject } from '../../src/engine/reports/project-schema';
import { isSameProgram } from '../../src/engine/reports/runs';
import { claude, history, open, prose, scratchFile, SYSTEM, toLines, Traffic } from '../support/traffic';

async function openIn(files, traffic) {
  const log = scratchFile();
  const folder = path.dirname(log);
  fs.writeFileSync(log, toLines(traffic.records));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  const engine = await createEngine({ onChange() {} });
  onTestFinished(() => engine.close());
  engine.configure({ roots: [folder], prices: {} });
  await engine.open([log], { follow: false });
  return { engine, folder };
}

test('each finding is blamed on its own clock, however many before it agreed', async () => {
  const middle = prose('middle', 200).replaceAll('\n', ' ');
  const source = `def system(opened, checked):\n    return (\n        f"The ticket was opened at {opened}. "\n        "${middle} "\n        f"The stock was last checked at {checked}. "\n    )\n`;
  const time = (second) => `2026-12-01T09:00:${10 + second}Z`;
  const system = (turn) =>
    `The ticket was opened at ${time(turn > 15 ? turn : Math.min(turn, 10))}. ${middle} The stock was last checked at ${time(Math.max(turn, 10))}. ${SYSTEM}`;
  const traffic = new Traffic().each(17, (turn) => claude(history(turn), { system: system(turn) }));
  const { engine } = await openIn({ 'prompt.py': source }, traffic);
  const { findings } = await engine.report({});
  expect(findings.map(({ source }) => source.line)).toEqual([...Array(10).fill(3), ...Array(5).fill(5), 3]);
});

test('a change of the project file applies to the open logs', async () => {
  const traffic = new Traffic().each(5, (turn) => claude(history(turn), { system: `At 09:00:1${turn}. ${SYSTEM}` }));
  const { engine, folder } = await openIn({}, traffic);
  const [{ id }] = engine.overview().problems;
  const file = await engine.accept(id, 'It is needed.');
  expect(engine.overview().problems[0].accepted).toEqual({ by: 'project-file', reason: 'It is needed.' });

  fs.writeFileSync(file, '{"accepted": 1}');
  engine.sourcesChanged([path.join(folder, 'cacheblame.json')]);
  await vi.waitFor(() => expect(engine.overview().projectErrors).toMatchObject([{ file }]));
  expect(engine.overview().problems[0].accepted).toBeUndefined();
  await expect(engine.accept(id, 'Again.')).rejects.toThrow('must be a list');
  expect(fs.readFileSync(file, 'utf8')).toBe('{"accepted": 1}');
});

test('the cost of resuming cold is what a late request really pays extra', async () => {
  const resumed = async (after) => {
    const traffic = new Traffic().each(3, (turn) => claude(history(turn)));
    const { latest } = (await open(traffic)).overview();
    return { latest, costUsd: (await open(traffic.send(claude(history(3)), { after }))).overview().totals.costUsd };
  };
  const [warm, cold] = [await resumed(20), await resumed(600)];
  expect(warm.latest.coldUsd).toBeCloseTo(cold.costUsd - warm.costUsd, 6);
});

test('pages of conversations add up to the whole list', async () => {
  const traffic = new Traffic().each(9, (i) => claude(history(0, { seed: `s${i}`, size: 50 + 100 * (i % 4) })));
  const engine = await open(traffic);
  const pages = [0, 4, 8].flatMap((from) => engine.conversations(4, undefined, from).list);
  expect(pages).toEqual(engine.conversations(Infinity).list);
  const last = pages.at(-1);
  expect(engine.conversations(2, { conversation: last.key }).list).toEqual([...pages.slice(0, 2), last]);
  expect(engine.matching({ conversation: 'gone#0' })).toHaveLength(0);
});

test.each([
  ['python agent.py', 'uv run src/agent.py --verbose', true],
  ['python agent.py first', 'python3 agent.py second', true],
  ['pytest', 'pytest -x tests/', true],
  ['npm start', 'npm run start', true],
  ['npm start', 'npm test', false],
  ['python a.py', 'python b.py', false],
  ['python -m a', 'python -m b', false],
])('%s and %s are one program: %s', (a, b, same) => {
  expect(isSameProgram(a.split(' '), b.split(' '))).toBe(same);
});

test('the JSON schema of the project file agrees with its validator', () => {
  const schema = z.fromJSONSchema(
    JSON.parse(fs.readFileSync(new URL('../../schemas/cacheblame.schema.json', import.meta.url), 'utf8')),
  );
  const price = { input: 1, output: 2, cacheRead: 0, cacheWrite: 1, cacheWriteLong: 2 };
  const endpoint = { server: 'vllm', model: 'm', minimumTokens: 1, blockTokens: 16, lifetimeSeconds: 60 };
  const accepted = { problem: 'whitespace-1', reason: 'Needed.' };
  const variants = (entry) => [
    entry,
    { ...entry, other: 1 },
    ...Object.keys(entry).flatMap((field) =>
      [undefined, -1, 1.5, '', 'text'].map((value) => ({ ...entry, [field]: value })),
    ),
  ];
  const files = [
    { other: 1 },
    ...variants(price).map((m) => ({ prices: { m } })),
    ...variants(endpoint).map((entry) => ({ endpoints: { 'http://localhost:1': entry } })),
    ...variants(accepted).map((entry) => ({ accepted: [entry] })),
  ].map((file) => JSON.parse(JSON.stringify(file)));
  expect(files.filter((file) => schema.safeParse(file).success !== (checkProject(file).errors.length === 0))).toEqual(
    [],
  );
});
