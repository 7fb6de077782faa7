import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished } from 'vitest';
import { project, startEditor } from './server.mjs';

/** Starts one editor for the calling test file. A window closes with its test, and leaves a screenshot if that fails. */
export function useEditor(options) {
  const editor = {};
  beforeAll(async () => {
    const started = await startEditor(options);
    Object.assign(editor, started, {
      async open(...args) {
        const workbench = await started.open(...args);
        let picture;
        onTestFinished(async () => {
          picture = await workbench.page.screenshot();
          await workbench.close();
        });
        onTestFailed(({ task }) => {
          const file = path.join(project, '.cache/failures', `${task.name.replace(/\W+/g, '-')}.png`);
          fs.mkdirSync(path.dirname(file), { recursive: true });
          fs.writeFileSync(file, picture);
        });
        return workbench;
      },
    });
  });
  afterAll(() => editor.stop?.());
  return editor;
}

/** Polls a reading of the editor until it matches. */
export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 100 });
export const textOf = (locator) =>
  eventually(async () => (await locator.allInnerTexts()).join('\n').replaceAll('\u00a0', ' '));
export const countOf = (locator) => eventually(() => locator.count());
