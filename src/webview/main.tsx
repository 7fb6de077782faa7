import { config } from '@vscode/l10n';
import { render } from 'preact';
import { paced } from '../common/paced';
import type { Filter } from '../engine/api';
import { App } from './app';
import { events, host, keepStateFor } from './connection';
import type { Snapshot, Target } from './protocol';
import { type Rows, type Subset, withPage } from './rows';

/** A page of rows passes through the extension host, and a larger page would block the host. */
const PAGE_ROWS = 5000;

let snapshot: Snapshot;
let selection: Target | undefined;
/** The newest selection that the chart should bring into view. */
let sought: Target | undefined;
let rows: Rows | undefined;
let subset: Subset | undefined;
let revision: number | undefined;

function draw(): void {
  keepStateFor(snapshot.key);
  const data = rows?.generation === snapshot.generation && subset ? { rows, subset } : undefined;
  const props = { snapshot, data, selection, sought, onSelect: select };
  render(<App key={snapshot.key} {...props} />, document.body);
}

/** The page shows its own selection at once, so that a held arrow key does not wait for the extension. */
function select(target: Target | undefined): void {
  selection = sought = target;
  void host.select(target);
  draw();
}

async function pullRows(): Promise<void> {
  const { generation, filter } = snapshot;
  const start = rows?.generation === generation && revision !== undefined ? { since: revision } : { from: 0 };
  // Until the last page is in, the copy is of no revision.
  revision = undefined;
  const [first, matching] = await Promise.all([host.rows({ ...start, limit: PAGE_ROWS }), subsetFor(filter)]);
  const pages = [first];
  for (let page = first; page.from + page.columns.id.length < Math.min(first.total, page.total); ) {
    page = await host.rows({ from: page.from + page.columns.id.length, limit: PAGE_ROWS });
    pages.push(page);
  }
  if (pages.some((page) => page.generation !== generation)) return;
  rows = pages.reduce(withPage, rows);
  subset = matching;
  revision = first.revision;
  draw();
}

async function subsetFor(filter: Filter): Promise<Subset> {
  const { runs, ...rest } = filter;
  const narrows = Object.values(rest).some((value) => value !== undefined);
  const [inRun, shown] = await Promise.all([
    runs && host.matching({ runs }),
    narrows ? host.matching(filter) : undefined,
  ]);
  return { filter, inRun, shown: shown ?? inRun };
}

async function start(): Promise<void> {
  const started = await host.start();
  config({ contents: started.bundle });
  selection = started.selection;
  events.onRows = paced(pullRows, (tookMs) => Math.min(tookMs, 250));
  events.onSnapshot = (next) => {
    const isFilterNew = JSON.stringify(next.filter) !== JSON.stringify(snapshot?.filter);
    snapshot = next;
    draw();
    if (isFilterNew || next.generation !== rows?.generation || revision === undefined) events.onRows();
  };
  events.onSelect = (target, restored) => {
    selection = target;
    if (!restored) sought = target;
    draw();
  };
  events.onSnapshot(started.snapshot);
}

void start();
