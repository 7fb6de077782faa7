import path from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished } from 'vitest';
import { PATIENCE_MS, project, startEditor } from './server.mjs';

/** Starts one editor for the calling test file. A window closes with its test, and leaves a screenshot if that fails. */
export function useEditor(options) {
  const editor = {};
  let isSpoilt = false;
  const start = async () => {
    const started = await startEditor(options);
    Object.assign(editor, started, {
      async open(...args) {
        const workbench = await started.open(...args);
        onTestFinished(async ({ task }) => {
          const file = path.join(project, '.cache/failures', `${task.name.replace(/\W+/g, '-')}.png`);
          if (task.result?.state === 'fail') await workbench.page.screenshot({ path: file });
          await workbench.close();
        });
        return workbench;
      },
    });
  };
  beforeAll(start);
  // A failed test may leave its state in the profile, which would fail its next try and the tests after it.
  beforeEach(async () => {
    if (isSpoilt) {
      await editor.stop();
      await start();
    }
    isSpoilt = false;
    onTestFinished(({ task }) => void (isSpoilt = task.result?.state === 'fail'));
  });
  afterAll(() => editor.stop?.());
  return editor;
}

/** Polls a reading of the editor until it matches. */
export const eventually = (read) => expect.poll(read, { timeout: PATIENCE_MS, interval: 100 });
export const textOf = (locator) =>
  eventually(async () => (await locator.allInnerTexts()).join('\n').replaceAll('\u00a0', ' '));
export const labelOf = (locator) => eventually(() => locator.getAttribute('aria-label'));
export const countOf = (locator) => eventually(() => locator.count());
