import { Banners } from './banners';
import { useSaved } from './connection';
import { Notes } from './notes';
import { Problems } from './problems';
import type { Snapshot } from './protocol';
import type { Rows } from './rows';
import { Timeline } from './timeline';
import { Verdict } from './verdict';
import { Welcome } from './welcome';

export function App({ snapshot, rows }: { snapshot: Snapshot; rows: Rows | undefined }) {
  const [selected, select] = useSaved<number | undefined>('selected', undefined);
  const { overview } = snapshot;
  return (
    <main>
      <h1 class="unseen">Cacheblame</h1>
      <Banners snapshot={snapshot} />
      {overview && overview.turns > 0 && rows && rows.length > 0 ? (
        <div class="layout">
          <Verdict overview={overview} />
          <Timeline overview={overview} rows={rows} selected={selected} onSelect={select} />
          <div class="findings">
            <Problems snapshot={snapshot} problems={overview.problems} onSelect={select} />
            <Notes snapshot={snapshot} overview={overview} onSelect={select} />
          </div>
        </div>
      ) : (
        <Welcome snapshot={snapshot} />
      )}
    </main>
  );
}
