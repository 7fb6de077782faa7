import { t } from '@vscode/l10n';
import { causes } from '../common/causes';
import { visibleLine } from '../common/visible';
import type { Conversation, Overview } from '../engine/api';
import { exact, money, percent, requests } from '../wording/numbers';
import { causeName } from '../wording/problems';
import { logsName } from './log-names';
import type { Unit } from './chart/scene';
import type { Axis, Filters } from './chart/series';
import { host } from './connection';
import { Filter, Icon, Key, Switch } from './controls';

const MAX_TITLE = 48;

function conversationLabel({ id, title, side, turns, totals }: Conversation): string {
  const characters = Array.from(visibleLine(title));
  const name = characters.slice(0, MAX_TITLE).join('') + (characters.length > MAX_TITLE ? '…' : '');
  const parts = [
    name || t('Conversation {0}', id + 1),
    side && t('side call'),
    requests(turns),
    percent(totals.hitRatio),
    money(totals.costUsd),
  ];
  return parts.filter(Boolean).join(' · ');
}

/** A filter is offered only where there is a choice. */
export function FilterBar(props: {
  overview: Overview;
  conversations: { total: number; list: Conversation[] } | undefined;
  filters: Filters;
  onChange(filters: Filters): void;
}) {
  const { overview, conversations, filters } = props;
  const found = [...new Set(overview.problems.filter((problem) => !problem.behind).map((problem) => problem.cause))];
  const filter = (name: keyof Filters, label: string, all: string, options: [number, string][], least: number) =>
    (options.length >= least || filters[name] !== undefined) && (
      <Filter
        label={label}
        all={all}
        value={filters[name]?.toString()}
        options={options.map(([value, text]) => ({ value: String(value), label: text }))}
        onChange={(value) => props.onChange({ ...filters, [name]: value === undefined ? undefined : Number(value) })}
      />
    );
  const { total = 0, list = [] } = conversations ?? {};
  return (
    <div class="filters">
      <button type="button" class="filter logs" title={t('Open Log…')} onClick={() => void host.run('openLog')}>
        <Icon name="output" /> {logsName(overview.logs)}
      </button>
      {filter(
        'conversation',
        t('Conversation'),
        t('All {0} conversations', exact(total)),
        list.map((each) => [each.id, conversationLabel(each)]),
        2,
      )}
      {filter(
        'model',
        t('Model'),
        t('All models'),
        overview.models.map(({ name }, index) => [index, visibleLine(name) || t('unknown')]),
        2,
      )}
      {filter(
        'cause',
        t('Cause'),
        t('All causes'),
        found.map((cause) => [causes.indexOf(cause), causeName(cause)]),
        1,
      )}
    </div>
  );
}

export function Scales(props: {
  axis: Axis;
  unit: Unit;
  hasTimes: boolean;
  hasPrices: boolean;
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
          { value: 'money', label: t('Cost'), disabled: !props.hasPrices },
        ]}
        onChange={props.onUnit}
      />
    </>
  );
}

export function Legend({ axis, unit, hasNotes }: { axis: Axis; unit: Unit; hasNotes: boolean }) {
  const entries = {
    ratio: t('Hit ratio'),
    read: t('Read'),
    written: t('Written'),
    uncached: t('Uncached'),
    output: unit === 'money' && t('Output'),
    alive: axis === 'time' && t('Cache alive'),
    break: t('Break'),
    note: hasNotes && t('Other miss'),
  };
  return <Key label={t('Legend')} entries={entries} />;
}
