import { expect, test } from 'vitest';
import { environment } from './environments.mjs';
import { hasLine, project } from './hooks/harness';

const runners = { ...environment('test-runners'), program: 'node' };
const files = {
  'package.json': '{}',
  'tsconfig.json':
    '{ "compilerOptions": { "target": "es2022", "module": "commonjs", "esModuleInterop": true, "isolatedModules": true } }',
  'text.ts': `interface Erased {
  turn: number;
}
export function textOf(turn: number): string {
  if (turn === 1) {
    return 'second';
  }
  return 'other';
}`,
  'agent.ts': `import Anthropic from '@anthropic-ai/sdk';
import { textOf } from './text';
export async function talk() {
  const client = new Anthropic({ baseURL: 'http://model.invalid' });
  for (const turn of [0, 1, 2])
    await client.messages.create({ model: 'claude-opus-5-5', max_tokens: 9, messages: [{ role: 'user', content: textOf(turn) }] });
}`,
  'main.ts': `import { talk } from './agent';\ntalk();`,
  'agent.test.ts': `import { talk } from './agent';\ntest('talks', () => talk());`,
  // Jest runs the larger file first, so this one loads text.ts before any file names a model.
  'text.test.ts': `import { textOf } from './text';\ntest('calls no model, and is larger than the other test', () => void textOf(5));`,
};

test.each([
  'ts-node -T main.ts',
  'jest --preset ts-jest -i',
  'vitest run --globals',
  'vitest run --globals --pool=threads',
])('each call has its stack and its lines under %s', async (command) => {
  const ran = await project(runners, files).record(command.split(' '), ['--offline']);
  expect(ran.code, ran.stderr).toBe(0);
  const executions = ran.records.map(({ execution }) => execution);
  expect(executions.map(({ stack }) => stack[0])).toEqual(Array(3).fill({ file: 'agent.ts', line: 6 }));
  expect(executions.map(({ ran }) => [6, 8].filter((line) => hasLine(ran['text.ts'], line)))).toEqual([[8], [6], [8]]);
});

test.each(['jest --preset ts-jest -i --coverage --coverageProvider=v8', 'vitest run --globals --coverage'])(
  'the figures of %s stay as they are',
  async (command) => {
    const app = project(runners, files);
    const table = ({ stdout }) => stdout.split('\n').filter((line) => line.includes('|'));
    const record = (...flags) => app.record(command.split(' '), ['--offline', ...flags]);
    const watched = table(await record());
    expect(watched.join()).toMatch(/text\.ts +\| +100 /);
    expect(watched).toEqual(table(await record('--no-lines')));
  },
);
