import { config } from '@vscode/l10n';
import { render } from 'preact';
import { paced } from '../common/paced';
import { App } from './app';
import { events, host, keepStateFor } from './connection';
import type { Snapshot } from './protocol';
import { type Rows, withPage } from './rows';

/** Small enough that passing one on does not hold up the extension host. */
const PAGE_ROWS = 5000;

let snapshot: Snapshot;
let rows: Rows | undefined;
let revision: number | undefined;

function draw(): void {
  keepStateFor(snapshot.key);
  const current = rows?.generation === snapshot.generation ? rows : undefined;
  render(<App key={snapshot.key} snapshot={snapshot} rows={current} />, document.body);
}

async function pullRows(): Promise<void> {
  const { generation } = snapshot;
  const start = rows?.generation === generation && revision !== undefined ? { since: revision } : { from: 0 };
  // Until the last page is in, the copy is of no revision.
  revision = undefined;
  const first = await host.rows({ ...start, limit: PAGE_ROWS });
  const pages = [first];
  for (let page = first; page.from + page.columns.id.length < Math.min(first.total, page.total); ) {
    page = await host.rows({ from: page.from + page.columns.id.length, limit: PAGE_ROWS });
    pages.push(page);
  }
  if (pages.some((page) => page.generation !== generation)) return;
  rows = pages.reduce(withPage, rows);
  revision = first.revision;
  draw();
}

async function start(): Promise<void> {
  const started = await host.start();
  config({ contents: started.bundle });
  snapshot = started.snapshot;
  events.onRows = paced(pullRows, (tookMs) => Math.min(tookMs, 250));
  events.onSnapshot = (next) => {
    const isNew = next.generation !== rows?.generation || revision === undefined;
    snapshot = next;
    draw();
    if (isNew) events.onRows();
  };
  events.onSnapshot(snapshot);
}

void start();
