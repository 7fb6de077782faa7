/**
 * Remakes docs/images from the sample, in a real editor. With `--layouts`, it pictures each layout in light, dark and
 * Chinese instead, in .cache/layouts. Needs what the editor tests need.
 */

import fs from 'node:fs';
import path from 'node:path';
import { project, startEditor } from '../test/editor/support/server.mjs';

async function openSample(editor, theme, options) {
  const folder = editor.folder({}, 'oncall-agent');
  fs.cpSync(path.join(project, 'media/sample'), folder, { recursive: true });
  const settings = { 'workbench.colorTheme': theme, ...options.settings };
  const window = await editor.open(folder, { ...options, settings });
  await window.timeline
    .button(/prompt\.mjs:\d+/)
    .first()
    .waitFor();
  return window;
}

async function selectBreak(window) {
  await window.timeline.root.locator('.problem .head').first().click();
  await window.lens('prompt.mjs:', window.diff).waitFor();
  await window.timeline.root.getByRole('toolbar').waitFor({ state: 'attached' });
}

async function save(window, file) {
  await window.page.mouse.move(0, 0);
  // Hovers and scroll bars fade out.
  await window.page.waitForTimeout(2000);
  await window.page.screenshot({ path: path.join(project, file) });
}

async function docs(editor) {
  const settings = {
    'breadcrumbs.enabled': false,
    'editor.fontSize': 13,
    'editor.minimap.enabled': false,
    'editor.stickyScroll.enabled': false,
    'workbench.secondarySideBar.defaultVisibility': 'hidden',
  };
  const dark = await openSample(editor, 'Dark 2026', { settings, width: 1440, height: 940 });
  await dark.run('View: Close Primary Side Bar');
  await dark.setPanelHeight(510);
  await selectBreak(dark);
  await dark.lens('broke the cache').waitFor();
  await save(dark, 'docs/images/hero.png');
  await dark.close();

  const light = await openSample(editor, 'Light 2026', { settings, width: 1280, height: 560 });
  await light.run('View: Close Primary Side Bar');
  await light.openTimelineTab();
  await light.timeline.button('Time', { exact: true }).click();
  await light.timeline.button('Cost', { exact: true }).click();
  await light.timeline.button(/Cache expired/).click();
  await light.timeline.group('Fix first').scrollIntoViewIfNeeded();
  await save(light, 'docs/images/timeline-light.png');
}

async function layouts(editor, theme, name) {
  const window = await openSample(editor, theme, { width: 1366, height: 700 });
  await selectBreak(window);
  await save(window, `.cache/layouts/panel-${name}.png`);
  await window.moveTimelineToSideBar();
  await save(window, `.cache/layouts/side-bar-${name}.png`);
  await window.close();

  const roomy = await openSample(editor, theme, { width: 1366, height: 700 });
  await roomy.openTimelineTab();
  await save(roomy, `.cache/layouts/tab-${name}.png`);
  await roomy.close();
}

async function withEditor(options, work) {
  const editor = await startEditor(options);
  await work(editor).finally(() => editor.stop());
}

if (process.argv.includes('--layouts')) {
  await withEditor({}, async (editor) => {
    await layouts(editor, 'Light 2026', 'light');
    await layouts(editor, 'Dark 2026', 'dark');
  });
  await withEditor({ locale: 'zh-cn' }, (editor) => layouts(editor, 'Light 2026', 'chinese'));
} else await withEditor({ scale: 2 }, docs);
