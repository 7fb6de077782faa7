/** Each snippet that the product offers is pasted into a program, which must then send what the advice promises. */
import { expect, test } from 'vitest';
import { javascriptCases } from './advice/javascript';
import { pythonCases } from './advice/python';
import { allSnippets, sentBy } from './advice/support';
import { environment } from './environments.mjs';

const cases = [...javascriptCases, ...pythonCases];

test.each(cases.map((one) => [one.set, one.code.replace(/\s+/g, ' ').slice(-90), one]))(
  '%s: %s',
  async (set, _, { command, program, code, check }) => check(await sentBy(environment(set), command, program, code)),
);

test('every snippet has a case, if conda-forge or npm has its framework', () => {
  const tried = new Set(cases.map(({ code }) => code));
  const untried = allSnippets
    .filter(({ name }) => name !== 'Pydantic AI')
    .flatMap(({ snippet }) => [snippet.javascript, snippet.python])
    .filter((code) => code && !tried.has(code) && !code.includes('AnthropicPromptCachingMiddleware'));
  expect(untried).toEqual([]);
});
