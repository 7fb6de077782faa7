import { t } from '@vscode/l10n';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Overview } from '../engine/api';
import { usageOnlyHint } from '../wording/logs';
import { exact } from '../wording/numbers';
import { Chart } from './chart/chart';
import type { Unit } from './chart/scene';
import { type Axis, buildSeries, type Filters, nextBreak, positionOf } from './chart/series';
import { panned, rangeOf, scaled, showing, type Zoom } from './chart/zoom';
import { events, host, useAnswer, useSaved } from './connection';
import { ActionLink, IconButton, Link } from './controls';
import { reveal } from './reveal';
import { rowOf, type Rows } from './rows';
import { FilterBar, Legend, Scales } from './toolbar';
import { TurnPanel } from './turn-panel';

interface Props {
  overview: Overview;
  rows: Rows;
  selected: number | undefined;
  onSelect(this: void, turn: number | undefined): void;
}

/** The chart with its controls, and the selected request below it. */
export function Timeline({ overview, rows, selected, onSelect }: Props) {
  const [filters, setFilters] = useSaved<Filters>('filters', {});
  const [axis, setAxis] = useSaved<Axis>('axis', 'turns');
  const [unit, setUnit] = useSaved<Unit>('unit', 'tokens');
  const [zoom, setZoom] = useSaved<Zoom>('zoom', undefined);
  /** The first of two turns to compare. */
  const [pinned, setPinned] = useState<number>();
  const conversations = useAnswer(() => host.conversations(), rows.generation, overview.revision);
  const series = useMemo(() => buildSeries(rows, filters, axis), [rows, filters, axis]);
  const position = useMemo(() => positionOf(series, rowOf(rows, selected)), [series, selected]);
  const hasTimes = useMemo(() => rows.columns.time.subarray(0, rows.length).some((time) => time > 0), [rows]);
  const count = series.row.length;
  const idAt = (at: number) => rows.columns.id[series.row[at] ?? -1];

  // A new selection is brought into view. One that was restored is not, as the user may have panned away from it.
  const revealed = useRef(selected);
  useEffect(() => {
    if (revealed.current === selected) return;
    if (selected !== undefined && position < 0 && count < rows.length) return setFilters({});
    revealed.current = selected;
    setZoom(showing(series, zoom, position));
  }, [selected, series]);

  const pick = async (at: number, compareWith = pinned, anyDiff = false) => {
    const turn = idAt(at);
    if (turn === undefined) return;
    onSelect(turn);
    setPinned(undefined);
    if (compareWith !== undefined && compareWith !== turn) {
      const isEarlier = rowOf(rows, turn) < rowOf(rows, compareWith);
      return host.showDivergence(isEarlier ? { turn: compareWith, against: turn } : { turn, against: compareWith });
    }
    await reveal(turn, { anyDiff });
  };
  const prepare = (at: number) => {
    const turn = idAt(at);
    if (turn !== undefined && rows.columns.mark[series.row[at] ?? -1]) void host.prepareDivergence(turn);
  };
  const step = (direction: 1 | -1) => void pick(nextBreak(series, position, direction));
  const moveTo = (at: number) => onSelect(idAt(Math.max(0, Math.min(count - 1, at))));
  const scale = (factor: number) => {
    const { start, end } = rangeOf(series, zoom);
    const x = series.x[position] ?? NaN;
    setZoom(scaled(series, zoom, factor, x > start && x < end ? x : zoom?.end === undefined ? end : (start + end) / 2));
  };
  const withZoomReset =
    <T,>(set: (value: T) => void) =>
    (value: T) => {
      set(value);
      setZoom(undefined);
    };

  useLayoutEffect(() => {
    events.onStep = step;
    events.onSelect = onSelect;
  });
  useLayoutEffect(() => {
    void host.ready();
    return () => {
      events.onStep = events.onSelect = () => {};
    };
  }, []);

  const keys: Record<string, () => unknown> = {
    ArrowLeft: () => moveTo(position < 0 ? count : position - 1),
    ArrowRight: () => moveTo(position + 1),
    Home: () => moveTo(0),
    End: () => moveTo(count),
    PageUp: () => setZoom(panned(series, zoom, -0.8)),
    PageDown: () => setZoom(panned(series, zoom, 0.8)),
    Enter: () => pick(position, pinned, true),
    Escape: () => (pinned === undefined ? onSelect(undefined) : setPinned(undefined)),
    n: () => step(1),
    p: () => step(-1),
    c: () => setPinned(selected),
    '+': () => scale(0.5),
    '=': () => scale(0.5),
    '-': () => scale(2),
    '0': () => setZoom(undefined),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const action = keys[event.key] ?? keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  const hasBreaks = overview.problems.length > 0;
  return (
    <section class="timeline" aria-label={t('Timeline')}>
      <div class="toolbar">
        <FilterBar
          overview={overview}
          conversations={conversations}
          filters={filters}
          onChange={withZoomReset(setFilters)}
        />
        <Scales
          axis={axis}
          unit={unit}
          hasTimes={hasTimes}
          hasPrices={overview.totals.costUsd !== null}
          onAxis={withZoomReset(setAxis)}
          onUnit={setUnit}
        />
        <div class="buttons">
          <IconButton
            icon="chevron-left"
            label={t('Previous break (P)')}
            disabled={!hasBreaks}
            onClick={() => step(-1)}
          />
          <IconButton icon="chevron-right" label={t('Next break (N)')} disabled={!hasBreaks} onClick={() => step(1)} />
          <IconButton icon="zoom-in" label={t('Zoom in (+)')} onClick={() => scale(0.5)} />
          <IconButton icon="zoom-out" label={t('Zoom out (−)')} disabled={!zoom} onClick={() => scale(2)} />
          <IconButton
            icon="screen-full"
            label={t('Show all (0)')}
            disabled={!zoom}
            onClick={() => setZoom(undefined)}
          />
        </div>
      </div>
      {count === 0 ? (
        <p class="chart empty">
          {t('No request matches these filters.')} <Link onClick={() => setFilters({})}>{t('Clear filters')}</Link>
        </p>
      ) : (
        <Chart
          series={series}
          zoom={zoom}
          unit={unit}
          models={overview.models}
          selected={position}
          pinned={positionOf(series, rowOf(rows, pinned))}
          onZoom={setZoom}
          onPick={(at, withShift) => void pick(at, pinned ?? (withShift ? selected : undefined))}
          onRest={prepare}
          onKeyDown={onKeyDown}
        />
      )}
      <div class="under">
        <Legend
          axis={series.axis}
          unit={unit}
          hasNotes={overview.problems.some(({ severity }) => severity === 'note')}
        />
        <p role="status">
          {pinned !== undefined && (
            <>
              {t('Choose the request to compare with request {0}.', exact(rowOf(rows, pinned) + 1))}{' '}
              <Link onClick={() => setPinned(undefined)}>{t('Cancel')}</Link>
            </>
          )}
        </p>
        {zoom?.end !== undefined && <Link onClick={() => setZoom({ span: zoom.span })}>{t('Follow the newest')}</Link>}
      </div>
      {selected !== undefined && (
        <TurnPanel
          id={selected}
          revision={overview.revision}
          onCompare={() => setPinned(selected)}
          onClose={() => onSelect(undefined)}
        />
      )}
      {!overview.hasPrompts && (
        <p class="hint">
          {usageOnlyHint()} <ActionLink action="record">{t('Record in New Terminal')}</ActionLink>
        </p>
      )}
    </section>
  );
}
