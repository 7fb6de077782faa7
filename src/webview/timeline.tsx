import { t } from '@vscode/l10n';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Overview, TurnDetail } from '../engine/api';
import { usageOnlyHint } from '../wording/logs';
import { exact } from '../wording/numbers';
import { Chart } from './chart/chart';
import type { Unit } from './chart/scene';
import { type Axis, buildSeries, positionOf } from './chart/series';
import { anchored, type AnchoredZoom, panned, placed, rangeOf, scaled, showing, type Zoom } from './chart/zoom';
import { host, useSaved } from './connection';
import { ActionLink, IconButton, Link } from './controls';
import type { Snapshot, Target } from './protocol';
import { requestNumber, rowOf, type Rows, type Subset } from './rows';
import { Legend, Scales } from './toolbar';
import { TurnPanel } from './turn-panel';

interface TimelineProps {
  snapshot: Snapshot;
  overview: Overview;
  rows: Rows;
  subset: Subset;
  selection: Target | undefined;
  /** A selection to bring into view. A restored selection is left out, as the user may have panned away. */
  sought: Target | undefined;
  /** The selected request, once the extension has answered. */
  turn: TurnDetail | undefined;
  onSelect(this: void, target: Target | undefined): void;
}

/** The chart with its controls, and the selected request below it. */
export function Timeline({ snapshot, overview, rows, subset, selection, sought, turn, onSelect }: TimelineProps) {
  const [axis, setAxis] = useSaved<Axis>('axis', 'turns');
  const [unit, setUnit] = useSaved<Unit>('unit', 'tokens');
  const series = useMemo(() => buildSeries(rows, subset, axis), [rows, subset, axis]);
  // A zoom is in the units of one axis and one filter, and means nothing under another.
  const scaleName = JSON.stringify([axis, subset.filter]);
  const [saved, save] = useSaved<{ scaleName: string; zoom: AnchoredZoom } | undefined>('view', undefined);
  const zoom = useMemo(() => placed(series, saved?.scaleName === scaleName ? saved.zoom : undefined), [series, saved]);
  const setZoom = (next: Zoom) => save({ scaleName, zoom: anchored(series, next) });
  /** The first of two turns to compare, while the user chooses the second. */
  const [pinned, setPinned] = useState<number>();
  const section = useRef<HTMLElement>(null);

  const positionOfTurn = (id: number | undefined) => positionOf(series, rowOf(rows, id));
  const position = useMemo(() => positionOfTurn(selection?.turn), [series, selection]);
  const hasTimes = useMemo(() => rows.columns.time.subarray(0, rows.length).some((time) => time > 0), [rows]);
  const isPriced = useMemo(() => series.row.some((row) => rows.columns.uncachedUsd[row]! >= 0), [series]);
  const count = series.row.length;
  const idAt = (at: number) => rows.columns.id[series.row[at] ?? -1];
  const numberOf = (id: number) => requestNumber(subset, rowOf(rows, id));

  useEffect(() => {
    if (sought && sought === selection) setZoom(showing(series, zoom, position));
  }, [sought, position < 0]);

  const pick = (at: number, other = pinned) => {
    const id = idAt(at);
    if (id === undefined) return undefined;
    setPinned(undefined);
    let target: Target = { turn: id };
    if (other !== undefined && other !== id)
      target = rowOf(rows, id) < rowOf(rows, other) ? { turn: other, against: id } : { turn: id, against: other };
    onSelect(target);
    return target;
  };
  const onPick = (at: number, withShift: boolean) => {
    const target = pick(at, pinned ?? (withShift ? (selection?.against ?? selection?.turn) : undefined));
    if (target) void host.reveal(target);
  };
  const onEnter = () => {
    const target = pinned === undefined ? selection : pick(position);
    if (target) void host.reveal(target, true);
  };
  const startComparing = () => {
    setPinned(selection?.turn);
    section.current?.querySelector<HTMLElement>('[role=listbox]')?.focus();
  };
  const prepare = (at: number) => {
    const id = idAt(at);
    if (id !== undefined && rows.columns.mark[series.row[at] ?? -1]) void host.prepareDiff(id);
  };
  const moveTo = (at: number) => {
    const id = idAt(Math.max(0, Math.min(count - 1, at)));
    if (id !== undefined) onSelect({ turn: id });
  };
  const scale = (factor: number) => {
    const { start, end } = rangeOf(series, zoom);
    const x = series.x[position] ?? NaN;
    setZoom(scaled(series, zoom, factor, x > start && x < end ? x : zoom?.end === undefined ? end : (start + end) / 2));
  };

  const keys: Record<string, () => unknown> = {
    ArrowLeft: () => moveTo(position < 0 ? count : position - 1),
    ArrowRight: () => moveTo(position + 1),
    Home: () => moveTo(0),
    End: () => moveTo(count),
    PageUp: () => setZoom(panned(series, zoom, -0.8)),
    PageDown: () => setZoom(panned(series, zoom, 0.8)),
    Enter: onEnter,
    Escape: () => (pinned === undefined ? onSelect(undefined) : setPinned(undefined)),
    n: () => host.step(1),
    p: () => host.step(-1),
    c: startComparing,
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

  const noBreaks = overview.problems.length === 0;
  return (
    <>
      <div class="toolbar" role="group" aria-label={t('Chart controls')}>
        <Scales axis={axis} unit={unit} hasTimes={hasTimes} onAxis={setAxis} onUnit={setUnit} />
        <div class="buttons">
          <IconButton icon="chevron-left" label={t('Previous break (P)')} disabled={noBreaks} onClick={keys.p!} />
          <IconButton icon="chevron-right" label={t('Next break (N)')} disabled={noBreaks} onClick={keys.n!} />
          <IconButton icon="zoom-in" label={t('Zoom in (+)')} onClick={() => scale(0.5)} />
          <IconButton icon="zoom-out" label={t('Zoom out (−)')} disabled={!zoom} onClick={() => scale(2)} />
          <IconButton icon="screen-full" label={t('Show all (0)')} disabled={!zoom} onClick={keys['0']!} />
        </div>
      </div>
      <section ref={section} class="timeline" aria-label={t('Timeline')}>
        {count === 0 ? (
          <p class="chart empty">
            {t('No request fits the filter.')} <ActionLink action="clearFilters">{t('Clear filters')}</ActionLink>
          </p>
        ) : unit === 'money' && !isPriced ? (
          <p class="chart empty">
            {t('There is no cost to draw, because no price is known for these requests.')}
            <span class="links">
              <ActionLink action="setPrices">{t('Set prices')}</ActionLink>
              <Link onClick={() => setUnit('tokens')}>{t('Show tokens')}</Link>
            </span>
          </p>
        ) : (
          <Chart
            series={series}
            zoom={zoom}
            unit={unit}
            models={overview.models}
            selected={position}
            pinned={positionOfTurn(pinned ?? selection?.against)}
            onZoom={setZoom}
            onPick={onPick}
            onRest={prepare}
            onKeyDown={onKeyDown}
          />
        )}
        <div class="under">
          {pinned === undefined && <Legend series={series} unit={unit} />}
          <p role="status">
            {pinned !== undefined && (
              <>
                {t('Choose the request to compare with request {0}.', exact(numberOf(pinned) ?? NaN))}{' '}
                <Link onClick={() => setPinned(undefined)}>{t('Cancel')}</Link>
              </>
            )}
          </p>
          {zoom?.end !== undefined && (
            <Link onClick={() => setZoom({ span: zoom.span })}>{t('Follow the newest')}</Link>
          )}
        </div>
        {selection ? (
          <TurnPanel
            target={selection}
            turn={turn}
            places={snapshot.places}
            numberOf={numberOf}
            isHidden={position < 0 && rowOf(rows, selection.turn) >= 0}
            onCompare={startComparing}
            onClose={() => onSelect(undefined)}
          />
        ) : (
          !overview.hasPrompts && (
            <p class="hint">
              {usageOnlyHint()}{' '}
              {snapshot.trusted && <ActionLink action="record">{t('Record in New Terminal')}</ActionLink>}
            </p>
          )
        )}
      </section>
    </>
  );
}
