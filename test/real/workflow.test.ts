import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { workflow } from '../cli/workflow-support';
import { environment } from './environments.mjs';

test('actionlint accepts the workflow of the docs', () => {
  const lint = (input) =>
    spawnSync('actionlint', ['-'], { input, env: { PATH: environment('actionlint').PATH }, encoding: 'utf8' });
  expect(lint(workflow)).toMatchObject({ status: 0, stdout: '' });
  expect(lint(workflow.replace('runs-on', 'runs-at')).status).toBe(1);
});
