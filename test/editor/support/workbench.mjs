import path from 'node:path';
import { Timeline } from './timeline.mjs';

/** One window of the editor. */
export class Workbench {
  constructor(page, patienceMs) {
    this.patienceMs = patienceMs;
    this.page = page;
    this.timeline = new Timeline(page);
    this.diff = page.locator('.monaco-diff-editor');
    this.status = page.getByRole('button', { name: /^Cacheblame: / });
    this.notifications = page.locator('.notification-toast');
    this.quickPick = page.locator('.quick-input-widget');
    this.hover = page.locator('.monaco-hover:visible');
  }

  /** Until the extensions are loaded, the palette lacks their commands. */
  async ready() {
    await this.page.waitForFunction(() => performance.getEntriesByName('code/didLoadExtensions').length > 0);
    await this.page.locator('.monaco-workbench .statusbar-item').first().waitFor();
  }

  /** By the editor's own command, which saves its state first. The browser's reload may lose the last seconds. */
  async reload() {
    const loaded = this.page.waitForEvent('load');
    await this.run('Developer: Reload Window');
    await loaded;
    await this.ready();
  }

  /** Leaving the page ends its extension host, which would otherwise wait for hours to be connected again. */
  async close() {
    this.page.on('dialog', (dialog) => dialog.accept());
    await this.page.goto('about:blank');
    await this.page.close();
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
    // Keys pressed in a webview reach the workbench late, so the palette is opened with the mouse.
    await this.quickPick.waitFor({ state: 'hidden' });
    await this.page.locator('.command-center-center').click();
    const input = this.quickPick.locator('input[type=text]');
    const option = this.quickPick.getByRole('option').filter({ has: this.page.getByText(label, { exact: true }) });
    // An open palette does not list a command that has just become enabled, until it is typed in again.
    for (const deadline = Date.now() + this.patienceMs; Date.now() < deadline; ) {
      await input.fill(query);
      await option
        .first()
        .waitFor({ timeout: 3000 })
        .catch(() => {});
      if (await option.first().isVisible()) break;
      await input.fill(query.slice(0, -1));
    }
    await option.first().click();
  }

  /** Chooses from the quick pick that is open or about to open. */
  async choose(name) {
    await this.quickPick.getByRole('option', { name }).click();
  }

  /** Answers the input box with this title. Without `text`, it takes what is there. Returns what was there. */
  async answer(title, text) {
    await this.quickPick.locator('.quick-input-title', { hasText: title }).waitFor();
    const input = this.quickPick.locator('input[type=text]');
    const offered = await input.inputValue();
    if (text !== undefined) await input.fill(text);
    await input.press('Enter');
    await this.quickPick.waitFor({ state: 'hidden' });
    return offered;
  }

  /** Answers the editor's own dialog for opening a file. */
  async chooseFile(file) {
    const input = this.quickPick.locator('input[type=text]');
    await this.quickPick.getByRole('option', { name: '..' }).waitFor();
    await input.fill(`${path.dirname(file)}/`);
    await this.choose(path.basename(file));
  }

  async filter(name) {
    await this.timeline.button('Filter', { exact: true }).click();
    await this.choose(name);
  }

  /** Puts the cursor in a line of an open file. */
  async clickLine(file, text) {
    await this.editor(file)
      .locator('.view-line', { hasText: text })
      .first()
      .click({ position: { x: 2, y: 5 } });
  }

  /** The timeline opens by itself when a window first has a request to show. */
  async introducedTimeline() {
    await this.timeline.summary.waitFor();
    return this.timeline;
  }

  async openTimeline() {
    await this.run('Cacheblame: Open Timeline');
    await this.timeline.main.waitFor();
    return this.timeline;
  }

  async openTimelineTab() {
    const panel = this.page.locator('.part.panel');
    await panel.locator('.codicon-go-to-file:visible').click();
    await panel.waitFor({ state: 'hidden' });
    await this.page.waitForFunction(() => document.querySelectorAll('iframe.webview').length === 1);
    await this.timeline.chart.waitFor();
  }

  async moveTimelineToSideBar() {
    await this.run('View: Move View');
    await this.quickPick.getByRole('option').filter({ hasText: 'Panel / Cacheblame' }).click();
    await this.choose(/New Secondary Side Bar Entry/);
    await this.page.waitForFunction(() => document.querySelector('iframe.webview')?.clientWidth < 400);
    await this.timeline.chart.waitFor();
  }

  async contextMenu(target, item) {
    await target.click({ button: 'right' });
    // A menu ignores a click that comes at once after it opens, but it always takes a key.
    const entry = this.page.getByRole('menuitem', { name: item });
    await entry.hover();
    await entry.and(this.page.locator(':focus')).waitFor();
    await this.page.keyboard.press('Enter');
  }

  /** The tab that is in front in its group. */
  activeTab(name) {
    return this.tab(name).and(this.page.locator('.active'));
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

  /**
   * Whenever any extension registers lenses, the editor draws all lenses from its cache for a moment, as plain text.
   * A click counts only if the button came up on a link.
   */
  async clickLens(text, { within, position } = {}) {
    const link = this.lens(text, within).and(this.page.locator('a'));
    const release = await this.page.evaluateHandle(() => {
      const seen = { isOnLink: false };
      const note = ({ target }) => (seen.isOnLink = target.closest('.codelens-decoration > a') !== null);
      document.addEventListener('mouseup', note, { capture: true });
      return seen;
    });
    do await link.click({ position });
    while (!(await release.evaluate(({ isOnLink }) => isOnLink)));
  }

  /**
   * The text that has the highlight of the first diverging byte, and all the text that is drawn before it.
   * The rows are joined, because a line wraps at another place once the source opens beside the diff.
   */
  markedByte(side = 'modified') {
    return this.diff.locator(`.editor.${side}`).evaluate((editor) => {
      const marked = [...editor.querySelectorAll('.view-line span[class*=TextEditorDecorationType]')];
      if (marked.length === 0) return undefined;
      const row = marked[0].closest('.view-line');
      const top = (each) => Number.parseFloat(each.style.top);
      const above = [...row.parentElement.children].filter((each) => top(each) < top(row));
      const start = document.createRange();
      start.setStart(row, 0);
      start.setEndBefore(marked[0]);
      const plain = (parts) => parts.join('').replaceAll('\u00a0', ' ');
      return {
        before: plain([...above.sort((a, b) => top(a) - top(b)).map((each) => each.textContent), start]),
        text: plain(marked.map((span) => span.textContent)),
      };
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
