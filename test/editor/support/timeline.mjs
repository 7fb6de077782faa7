/** The timeline's page, by the roles and names that a screen reader would find. */
export class Timeline {
  constructor(page) {
    this.page = page;
    this.root = page.frameLocator('iframe.webview').frameLocator('#active-frame');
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
    const { x, y, width, height } = await this.bar(number).boundingBox();
    await this.page.mouse.move(x + width / 2, y + height * 0.7);
  }

  async clickBar(number) {
    await this.hoverBar(number);
    await this.page.mouse.down();
    await this.page.mouse.up();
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

  /** Runs a function in the page. */
  evaluate(action, argument) {
    return this.root.locator('body').evaluate(action, argument);
  }
}
