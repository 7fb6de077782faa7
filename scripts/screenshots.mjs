/** Remakes docs/images from the sample, in a real editor. Needs what the editor tests need. */

import fs from 'node:fs';
import path from 'node:path';
import { project, startEditor } from '../test/editor/support/server.mjs';

const editor = await startEditor();

async function openSample(theme, size) {
  const folder = editor.folder({}, 'oncall-agent');
  fs.cpSync(path.join(project, 'media/sample'), folder, { recursive: true });
  const settings = {
    'workbench.colorTheme': theme,
    'breadcrumbs.enabled': false,
    'editor.stickyScroll.enabled': false,
  };
  const window = await editor.open(folder, { settings, scale: 2, ...size });
  await window.openTimeline();
  await window.run('View: Close Primary Side Bar');
  await window.timeline
    .group('Fix first')
    .getByRole('button', { name: /\.py:\d+/ })
    .waitFor();
  return window;
}

async function save(window, name, target = window.page) {
  await window.page.mouse.move(0, 0);
  // Hovers and scroll bars fade out.
  await window.page.waitForTimeout(2000);
  await target.screenshot({ path: path.join(project, 'docs/images', `${name}.png`) });
  await window.close();
}

try {
  fs.mkdirSync(path.join(project, 'docs/images'), { recursive: true });
  const dark = await openSample('Default Dark Modern', { width: 1440, height: 920 });
  await dark.setPanelHeight(462);
  await dark.timeline.clickBar(46);
  await dark.lens('computed at').waitFor();
  await dark.lens('broke the cache').waitFor();
  await dark.timeline.selected.getByRole('toolbar').waitFor({ state: 'attached' });
  await save(dark, 'hero');

  const light = await openSample('Default Light Modern', { width: 1280, height: 800 });
  await light.setPanelHeight(400);
  await light.timeline.button('Time').click();
  await light.timeline.button('Cost').click();
  await light.timeline.button(/Cache expired/).click();
  await save(light, 'timeline-light', light.page.locator('.part.panel'));
} finally {
  await editor.stop();
}
