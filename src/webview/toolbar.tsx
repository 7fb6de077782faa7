import { t } from '@vscode/l10n';
import { useMemo } from 'preact/hooks';
import { Mark } from '../common/marks';
import type { Unit } from './chart/scene';
import type { Axis, Series } from './chart/series';
import { Key, Switch } from './controls';

export function Scales(props: {
  axis: Axis;
  unit: Unit;
  hasTimes: boolean;
  onAxis(this: void, axis: Axis): void;
  onUnit(this: void, unit: Unit): void;
}) {
  return (
    <>
      <Switch<Axis>
        label={t('Horizontal axis')}
        value={props.axis}
        options={[
          { value: 'turns', label: t('Order') },
          { value: 'time', label: t('Time'), disabled: !props.hasTimes },
        ]}
        onChange={props.onAxis}
      />
      <Switch<Unit>
        label={t('Vertical axis')}
        value={props.unit}
        options={[
          { value: 'tokens', label: t('Tokens') },
          { value: 'money', label: t('Cost') },
        ]}
        onChange={props.onUnit}
      />
    </>
  );
}

export function Legend({ series, unit }: { series: Series; unit: Unit }) {
  const marks = useMemo(() => marksIn(series), [series]);
  const entries = {
    ratio: t('Hit ratio'),
    read: t('Read'),
    written: t('Written'),
    uncached: t('Uncached'),
    output: unit === 'money' && t('Output'),
    alive: series.axis === 'time' && series.showsPauses && t('Cache alive'),
    break: t('Break'),
    note: marks.has(Mark.note) && t('Other miss'),
    divergence: marks.has(Mark.divergence) && t('Small change'),
  };
  return <Key label={t('Legend')} entries={entries} />;
}

function marksIn({ row, rows }: Series): Set<number | undefined> {
  const marks = new Set<number | undefined>();
  for (const index of row) if (rows.columns.mark[index]) marks.add(rows.columns.mark[index]);
  return marks;
}
