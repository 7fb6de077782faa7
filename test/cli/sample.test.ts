import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, sample } from './run';

const options = { cwd: sample };
const lineOf = ({ file, line }) => fs.readFileSync(path.join(sample, file), 'utf8').split('\n')[line - 1];

test('the sample shows a clock, reordered tools and an expiry, and nothing else', async () => {
  const { problems, findings, conversations, requests } = await cliJson(
    ['report', '--workspace', '.', '--requests'],
    options,
  );
  const lines = (cause) => findings.filter((finding) => finding.cause === cause).map(({ line }) => line);
  expect(problems.map(({ cause }) => cause)).toEqual(['volatile-time', 'tools-reordered', 'ttl-expired']);
  expect([lines('volatile-time').length, lines('tools-reordered'), lines('ttl-expired')]).toEqual([21, [25, 29], [21]]);
  expect(lineOf(problems[0].source)).toContain('Current time:');
  expect(problems[0].source.confidence).toBe('high');
  // The log must be remade with `npm run sample` whenever the sample's code changes.
  expect(problems.flatMap(({ changedFiles }) => changedFiles ?? [])).toEqual([]);
  expect(lineOf(problems[1].source)).toContain('tools.sort(');
  expect(conversations.map(({ turns }) => turns).sort((a, b) => a - b)).toEqual([6, 22, 26]);
  // The log's usage comes from a cache written apart from the simulator.
  for (const { usage, expectedRead } of requests)
    expect(Math.abs(expectedRead - usage.cacheRead)).toBeLessThanOrEqual(Math.max(128, 0.05 * usage.cacheRead));
});

test.each(['prompt.mjs', 'tools.mjs', 'prompts/runbook.md', 'log-reader.mjs'])(
  '%s has sections seen in traffic',
  async (file) => {
    const { sections } = await cliJson(['sections', file, '--log', '.cacheblame'], options);
    expect(
      sections.filter(({ lowerBound, tokens, invalidates }) => !lowerBound && invalidates > tokens).length,
    ).toBeGreaterThan(0);
  },
);

test('sections are readable by default', async () => {
  const { stdout } = await cli(['sections', 'prompt.mjs', '--log', '.cacheblame'], options);
  expect(stdout).toMatch(/^prompt\.mjs:\d+-\d+ +~\d+ tokens · .*broke the cache in 21 requests/m);
});
