import { Banners } from './banners';
import { host, useAnswer } from './connection';
import { Notes } from './notes';
import { Problems } from './problems';
import type { Snapshot, Target } from './protocol';
import type { Rows, Subset } from './rows';
import { ScopeBar } from './scope-bar';
import { Timeline } from './timeline';
import { Verdict } from './verdict';
import { Welcome } from './welcome';

interface AppProps {
  snapshot: Snapshot;
  data: { rows: Rows; subset: Subset } | undefined;
  selection: Target | undefined;
  sought: Target | undefined;
  onSelect(this: void, target: Target | undefined): void;
}

export function App({ snapshot, data, selection, sought, onSelect }: AppProps) {
  const { overview } = snapshot;
  const turn = useAnswer(async () => selection && host.turn(selection), selection, overview?.revision);
  return (
    <main>
      <h1 class="unseen">Cacheblame</h1>
      <Banners snapshot={snapshot} />
      {overview && overview.allTurns > 0 && data && data.rows.length > 0 ? (
        <div class="layout">
          <ScopeBar snapshot={snapshot} overview={overview} />
          <Verdict snapshot={snapshot} overview={overview} />
          <Timeline {...{ snapshot, overview, selection, sought, turn, onSelect }} {...data} />
          <div class="findings">
            <Problems
              snapshot={snapshot}
              overview={overview}
              selected={selection?.problem ?? turn?.finding?.problem}
              onSelect={onSelect}
            />
            <Notes snapshot={snapshot} overview={overview} onSelect={onSelect} />
          </div>
        </div>
      ) : (
        <Welcome snapshot={snapshot} />
      )}
    </main>
  );
}
