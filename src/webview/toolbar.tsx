import { t } from '@vscode/l10n';
import type { Unit } from './chart/scene';
import type { Axis } from './chart/series';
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

export function Legend({ showsLifetime, unit, hasNotes }: { showsLifetime: boolean; unit: Unit; hasNotes: boolean }) {
  const entries = {
    ratio: t('Hit ratio'),
    read: t('Read'),
    written: t('Written'),
    uncached: t('Uncached'),
    output: unit === 'money' && t('Output'),
    alive: showsLifetime && t('Cache alive'),
    break: t('Break'),
    note: hasNotes && t('Other miss'),
  };
  return <Key label={t('Legend')} entries={entries} />;
}
