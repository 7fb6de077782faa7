import { t } from '@vscode/l10n';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ModelNote } from '../../engine/api';
import { valuesAt } from '../rows';
import { draw } from './draw';
import { readPalette, watchDisplay } from './palette';
import { barAt, buildScene, isShown, type Scene, type Unit } from './scene';
import { numberAt, type Series } from './series';
import { describe, Tooltip } from './tooltip';
import { panned, rangeOf, scaled, type Zoom } from './zoom';

const DRAG_THRESHOLD = 4;
const LISTED = 80;
const REST_MS = 80;

interface ChartProps {
  series: Series;
  zoom: Zoom;
  unit: Unit;
  models: ModelNote[];
  /** Positions in the series, or -1. */
  selected: number;
  pinned: number;
  onZoom(zoom: Zoom): void;
  onPick(position: number, withShift: boolean): void;
  /** The pointer has come to rest on a bar. */
  onRest(position: number): void;
  onKeyDown(this: void, event: KeyboardEvent): void;
}

export function Chart(props: ChartProps) {
  const { series, zoom, unit, selected, pinned } = props;
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const drag = useRef<{ x: number; zoom: Zoom; moved: boolean } | undefined>(undefined);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [palette, setPalette] = useState(readPalette);
  const [pointer, setPointer] = useState<{ x: number; y: number }>();
  const scene = useMemo(
    () => buildScene(series, rangeOf(series, zoom), unit, size.width, size.height),
    [series, zoom, unit, size],
  );

  useEffect(() => watchDisplay(() => setPalette(readPalette())), []);
  useLayoutEffect(() => {
    const element = box.current!;
    const observer = new ResizeObserver(() => setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const context = canvas.current?.getContext('2d');
    if (!context || size.width === 0) return;
    const [width, height] = [Math.round(size.width * devicePixelRatio), Math.round(size.height * devicePixelRatio)];
    if (context.canvas.width !== width || context.canvas.height !== height)
      Object.assign(context.canvas, { width, height });
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    draw(context, scene, palette);
  }, [scene, palette]);

  const pointOf = (event: MouseEvent) => {
    const { left, top } = box.current!.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const plotWidth = scene.right - scene.left;

  const onWheel = (event: WheelEvent) => {
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // Where the page itself scrolls, a plain wheel is left to do that.
    if (!sideways && !event.ctrlKey && !event.metaKey && document.body.scrollHeight > innerHeight) return;
    event.preventDefault();
    const { start, end } = scene.range;
    const anchor = start + ((end - start) * Math.max(0, pointOf(event).x - scene.left)) / plotWidth;
    if (sideways) props.onZoom(panned(series, zoom, (event.deltaX || event.deltaY) / plotWidth));
    else props.onZoom(scaled(series, zoom, 1.003 ** event.deltaY, anchor));
  };
  const onPointerDown = (event: PointerEvent) => {
    if (event.button !== 0) return;
    drag.current = { x: event.clientX, zoom, moved: false };
    box.current?.setPointerCapture(event.pointerId);
  };
  const onPointerMove = (event: PointerEvent) => {
    const held = drag.current;
    if (held && Math.abs(event.clientX - held.x) > DRAG_THRESHOLD) held.moved = true;
    if (held?.moved) props.onZoom(panned(series, held.zoom, (held.x - event.clientX) / plotWidth));
    setPointer(held?.moved ? undefined : pointOf(event));
  };
  const onPointerUp = (event: PointerEvent) => {
    const { x, y } = pointOf(event);
    const bar = drag.current?.moved === false ? barAt(scene, x, y) : undefined;
    drag.current = undefined;
    setPointer(undefined);
    if (bar) props.onPick(bar.position, event.shiftKey);
  };

  const hovered = pointer && barAt(scene, pointer.x, pointer.y);
  useEffect(() => {
    const timer = hovered && setTimeout(() => props.onRest(hovered.position), REST_MS);
    return () => clearTimeout(timer);
  }, [hovered?.position]);
  return (
    <div
      ref={box}
      class={hovered ? 'chart pointing' : 'chart'}
      data-has-ratio={isShown(scene.lanes.ratio)}
      onWheel={onWheel}
      onPointerDown={onPointerDown}
      onPointerMove={onPointerMove}
      onPointerUp={onPointerUp}
      onPointerCancel={() => (drag.current = undefined)}
      onPointerLeave={() => setPointer(undefined)}
    >
      {hovered && <Column scene={scene} position={hovered.position} kind="hovered" />}
      <Column scene={scene} position={pinned} kind="pinned" />
      <Column scene={scene} position={selected} kind="selected" />
      <canvas ref={canvas} aria-hidden="true" />
      <BarList scene={scene} selected={selected} onKeyDown={props.onKeyDown} />
      {hovered && <Tooltip scene={scene} bar={hovered} models={props.models} />}
    </div>
  );
}

function columnStyle(scene: Scene, position: number) {
  const width = scene.barWidth + 4;
  const left = Math.floor(scene.toPixel(scene.series.x[position]!)) - (width >> 1);
  return { left: `${left}px`, width: `${width}px`, height: `${scene.lanes.side.bottom + 2}px` };
}

function Column({ scene, position, kind }: { scene: Scene; position: number; kind: string }) {
  if (position < scene.first || position >= scene.last) return null;
  return <div class={`column ${kind}`} style={columnStyle(scene, position)} />;
}

/** The bars as a list, which takes the keyboard. Each item lies over its bar, for magnifiers and touch readers. */
function BarList({ scene, selected, onKeyDown }: { scene: Scene; selected: number } & Pick<ChartProps, 'onKeyDown'>) {
  const { series } = scene;
  const inView = selected >= scene.first && selected < scene.last;
  const last = inView ? Math.min(scene.last, Math.max(selected + LISTED / 2, scene.first + LISTED)) : scene.last;
  const first = Math.max(scene.first, last - LISTED);
  return (
    <div
      class="bars"
      role="listbox"
      tabIndex={0}
      aria-label={t('Requests')}
      aria-orientation="horizontal"
      aria-description={t(
        'Arrows select, Enter opens the diff, N and P go to breaks, C compares, plus and minus zoom.',
      )}
      aria-activedescendant={inView ? `bar-${selected}` : undefined}
      onKeyDown={onKeyDown}
    >
      {Array.from(series.row.subarray(first, last), (row, index) => (
        <div
          key={index}
          id={`bar-${first + index}`}
          role="option"
          aria-label={describe(numberAt(series, first + index), valuesAt(series.rows, row))}
          aria-selected={first + index === selected}
          aria-posinset={first + index + 1}
          aria-setsize={series.row.length}
          style={columnStyle(scene, first + index)}
        />
      ))}
    </div>
  );
}
