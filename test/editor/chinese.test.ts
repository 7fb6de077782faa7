import { test } from 'vitest';
import { brokenAgent } from './support/agent.mjs';
import { textOf, useEditor } from './support/fixture.mjs';

const editor = useEditor({ locale: 'zh-cn' });

test('commands, the page, lenses and the status bar are in Chinese', async () => {
  const window = await editor.open(editor.folder(brokenAgent()));
  await window.run('Cacheblame: 打开时间线');
  await textOf(window.timeline.group('概要')).toContain('1 个问题正在破坏缓存');
  await window.timeline.button(/系统提示词含有时间/).click();
  await textOf(window.lens('字节')).toContain('/system/0/text，字节');
  await textOf(window.status).toContain('缓存 0% · 最新请求');
});
