import { t } from '@vscode/l10n';
import { causes } from '../../common/causes';
import { Mark } from '../../common/marks';
import { visibleLine } from '../../common/visible';
import type { ModelNote, RowColumn } from '../../engine/api';
import { exact, money, percent, requests, tokens } from '../../wording/numbers';
import { causeName } from '../../wording/problems';
import { clock } from '../clock';
import { valuesAt } from '../rows';
import type { Bar, Scene } from './scene';
import { numberAt } from './series';

type Values = Record<RowColumn, number>;

const WIDTH = 230;

function breakOf({ mark, cause, lostTokens }: Values): string | undefined {
  const known = causes[cause];
  if (mark >= Mark.note && known) return `${causeName(known)} · ${t('{0} tokens lost', tokens(lostTokens))}`;
  return mark === Mark.divergence ? t('Changed, but little was lost') : undefined;
}

/** A bar in words, for a screen reader. */
export function describe(number: number, values: Values): string {
  const parts = [
    t('Request {0}', exact(number)),
    values.side === 1 && t('side call'),
    t('{0} tokens', tokens(values.input)),
    t('{0} read', percent(values.cacheRead / values.input)),
    values.predicted === 1 && t('predicted'),
    breakOf(values),
  ];
  return parts.filter(Boolean).join(', ');
}

export function Tooltip({ scene, bar, models }: { scene: Scene; bar: Bar; models: ModelNote[] }) {
  const row = scene.series.row[bar.position]!;
  const values = valuesAt(scene.series.rows, row);
  const { input, cacheRead, cacheWrite, output } = values;
  const lines: [string, string, number, number][] = [
    ['read', t('Read'), cacheRead, values.readUsd],
    ['written', t('Written'), cacheWrite, values.writeUsd],
    ['uncached', t('Uncached'), input - (cacheRead || 0) - (cacheWrite || 0), values.uncachedUsd],
    ['output', t('Output'), output, values.outputUsd],
  ];
  const gap = scene.barWidth / 2 + 10;
  const left = bar.x + gap + WIDTH < scene.right ? bar.x + gap : Math.max(0, bar.x - gap - WIDTH);
  const broke = breakOf(values);
  return (
    <div class="tooltip" role="tooltip" style={{ left: `${left}px`, width: `${WIDTH}px` }}>
      <p class="spread">
        <strong>{t('Request {0}', exact(numberAt(scene.series, bar.position)))}</strong>
        <span>{t('{0} read', percent(cacheRead / input))}</span>
      </p>
      <p class="muted">
        {[clock(values.time, 'second'), visibleLine(models[values.model]?.name ?? '')].filter(Boolean).join(' · ')}
      </p>
      <div class="parts">
        {lines.map(([kind, name, count, usd]) => (
          <p key={kind}>
            <span>
              <i class={`swatch ${kind}`} /> {name}
            </span>
            <span>{Number.isNaN(count) ? t('unknown') : exact(count)}</span>
            <span class="muted">{Number.isNaN(usd) ? '' : money(usd)}</span>
          </p>
        ))}
      </div>
      {values.predicted === 1 && <p class="muted">{t('These counts are predicted, not billed.')}</p>}
      {broke && <p class={values.mark === Mark.fault ? 'fault' : undefined}>{broke}</p>}
      {bar.count > 1 && (
        <p class="muted">{t('One of {0} in this column. Zoom in for the rest.', requests(bar.count))}</p>
      )}
    </div>
  );
}
