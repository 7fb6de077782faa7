import { Timeline } from './timeline.mjs';

/** Tries a step again until it succeeds, for those that race the editor's start-up. */
export async function retry(step, timeoutMs = 60_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** One window of the editor. */
export class Workbench {
  constructor(page) {
    this.page = page;
    this.timeline = new Timeline(page);
    this.diff = page.locator('.monaco-diff-editor');
    this.status = page.getByRole('button', { name: /^Cacheblame: / });
    this.notifications = page.locator('.notification-toast');
    this.quickPick = page.locator('.quick-input-widget');
    this.hover = page.locator('.monaco-hover:visible');
  }

  async ready() {
    await this.page.locator('.monaco-workbench .statusbar-item').first().waitFor();
  }

  /** By the editor's own command, which saves its state first. The browser's reload may lose the last seconds. */
  async reload() {
    const loaded = this.page.waitForEvent('load');
    await this.run('Developer: Reload Window');
    await loaded;
    await this.ready();
  }

  async close() {
    await this.page.context().close();
  }

  /** Runs a command by its name in the palette. */
  async run(command) {
    await this.#choose(`>${command}`, command);
  }

  async openFile(name) {
    await this.#choose(name, name);
    await this.tab(name).waitFor();
  }

  async #choose(query, label) {
    await retry(async () => {
      // Keys pressed in a webview reach the workbench late, so the palette is opened with the mouse.
      if (!(await this.quickPick.isVisible()))
        await this.page.locator('.command-center-center').click({ timeout: 3000 });
      const input = this.quickPick.locator('input[type=text]');
      await input.fill('', { timeout: 3000 });
      await input.fill(query, { timeout: 3000 });
      await this.quickPick
        .getByRole('option')
        .filter({ has: this.page.getByText(label, { exact: true }) })
        .first()
        .click({ timeout: 4000 });
    });
  }

  async openTimeline() {
    await this.run('Cacheblame: Open Timeline');
    await this.timeline.root.getByRole('main').waitFor();
    return this.timeline;
  }

  async contextMenu(target, item) {
    await retry(async () => {
      await this.page.keyboard.press('Escape');
      await target.click({ button: 'right' });
      // A menu ignores a click that comes at once after it opens.
      await this.page.getByRole('menuitem', { name: item }).click({ delay: 200, timeout: 3000 });
    });
  }

  tab(name) {
    return this.page.locator('.editor-group-container').getByRole('tab', { name });
  }

  editor(file) {
    return this.page.locator(`.monaco-editor[data-uri$="${file}"]`);
  }

  lens(text, within = this.page) {
    return within.locator('.codelens-decoration > :is(a, span)').filter({ hasText: text }).filter({ visible: true });
  }

  /** The text that has the highlight of the first diverging byte, and the text of its line before it. */
  markedByte(side = 'modified') {
    return this.diff.locator(`.editor.${side}`).evaluate((editor) => {
      const marked = [...editor.querySelectorAll('.view-line span[class*=TextEditorDecorationType]')];
      if (marked.length === 0) return undefined;
      const before = document.createRange();
      before.setStart(marked[0].closest('.view-line'), 0);
      before.setEndBefore(marked[0]);
      const plain = (text) => text.replaceAll('\u00a0', ' ');
      return { before: plain(before.toString()), text: plain(marked.map((span) => span.textContent).join('')) };
    });
  }

  /** The number and text of the line with the cursor in a file's editor. */
  cursorLine(file) {
    return this.editor(file).evaluate((editor) => {
      const number = editor.querySelector('.active-line-number');
      const { top } = number.parentElement.style;
      const line = [...editor.querySelectorAll('.view-line')].find((each) => each.style.top === top);
      return { line: Number(number.textContent), text: line.textContent.replaceAll('\u00a0', ' ').trim() };
    });
  }

  /** The rows of the Problems panel. */
  async openProblems() {
    await this.run('Problems: Focus on Problems View');
    return this.page.locator('.markers-panel').getByRole('treeitem');
  }

  /** Drags the top edge of the panel. */
  async setPanelHeight(height) {
    const box = await this.page.locator('.part.panel').boundingBox();
    const x = box.x + box.width / 2;
    await this.page.mouse.move(x, box.y);
    await this.page.mouse.down();
    await this.page.mouse.move(x, box.y + box.height - height, { steps: 4 });
    await this.page.mouse.up();
  }
}
