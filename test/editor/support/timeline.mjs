/** The timeline's page, by the roles and names that a screen reader would find. */
export class Timeline {
  constructor(page) {
    this.page = page;
    this.root = page.frameLocator('iframe.webview[src*=cacheblame]').frameLocator('#active-frame');
    this.summary = this.root.getByRole('region', { name: 'Summary' });
    this.chart = this.root.getByRole('listbox');
    this.bars = this.chart.getByRole('option');
    this.selectedBar = this.chart.getByRole('option', { selected: true });
    this.selected = this.root.getByRole('region', { name: 'Selected request' });
    this.scope = this.root.getByRole('group', { name: 'Shown requests' });
    this.main = this.root.getByRole('main');
    this.tooltip = this.root.getByRole('tooltip');
  }

  bar(number) {
    return this.chart.getByRole('option', { name: `Request ${number.toLocaleString('en')},` });
  }

  async hoverBar(number) {
    // A forced hover goes to the bar's place although the chart takes its events.
    await this.#settled();
    await this.bar(number).hover({ force: true });
  }

  async clickBar(number, modifiers) {
    await this.#settled();
    await this.bar(number).click({ force: true, modifiers });
  }

  /** Waits until the chart has its size, stands still and takes the mouse. */
  async #settled() {
    await this.chart.hover({ trial: true });
  }

  button(name, options) {
    return this.root.getByRole('button', { name, ...options });
  }

  group(name) {
    return this.root.getByRole('region', { name, exact: true });
  }

  text(text) {
    return this.root.getByText(text);
  }

  /** The numbers of the requests in view. */
  async barNumbers() {
    const labels = await this.bars.evaluateAll((bars) => bars.map((bar) => bar.getAttribute('aria-label')));
    return labels.map((label) => Number(/\d[\d,]*/.exec(label)[0].replaceAll(',', '')));
  }

  /** Runs a function in the page. */
  evaluate(action, argument) {
    return this.root.locator('body').evaluate(action, argument);
  }
}
