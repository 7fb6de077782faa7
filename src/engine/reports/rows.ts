import { usageOrPrediction } from '../../analysis/ledger/money';
import type { Turn } from '../../analysis/turn';
import { causes } from '../../common/causes';
import { Mark } from '../../common/marks';
import type { Summary } from '../summary';

/** The timeline's data: a column per field, a row per turn, in time order. NaN is unknown. */
export interface RowPage {
  revision: number;
  /** The index of the first row here. Rows from this index on replace those that the caller has. */
  from: number;
  total: number;
  columns: Record<RowColumn, Float64Array>;
}

const COLUMNS = [
  'id',
  'time',
  'lifetimeMs',
  'conversation',
  'agent',
  // 1 for a subagent or a side call.
  'side',
  // An index into `Overview.models`.
  'model',
  'input',
  'cacheRead',
  'cacheWrite',
  'output',
  // 1 where the counts are predicted, because the log has no usage.
  'predicted',
  'readUsd',
  'writeUsd',
  'uncachedUsd',
  'outputUsd',
  'wastedUsd',
  'lostTokens',
  // An index into `causes`, or -1.
  'cause',
  // A `Mark`.
  'mark',
] as const;

export type RowColumn = (typeof COLUMNS)[number];

export function rowColumns(summary: Summary, from: number, limit: number): RowPage['columns'] {
  const turns = summary.turns.slice(from, from + limit);
  const models = new Map(summary.models().map(({ name }, index) => [name, index]));
  const columns = Object.fromEntries(
    COLUMNS.map((name) => [name, new Float64Array(turns.length)]),
  ) as RowPage['columns'];
  turns.forEach((turn, index) => {
    const row = rowOf(summary, turn, models);
    for (const name of COLUMNS) columns[name][index] = row[name] ?? Number.NaN;
  });
  return columns;
}

function rowOf(
  summary: Summary,
  turn: Turn,
  models: Map<string, number>,
): Record<RowColumn, number | null | undefined> {
  const usage = usageOrPrediction(turn);
  const bill = summary.money.bill(turn, usage);
  const finding = summary.ledger.finding(turn);
  return {
    id: turn.id,
    time: turn.facts.time,
    lifetimeMs: turn.lifetimeMs,
    conversation: turn.conversation,
    agent: turn.agent,
    side: Number(summary.isSide(turn)),
    model: models.get(turn.facts.route.model),
    input: usage.input,
    cacheRead: usage.readUnreported ? undefined : usage.cacheRead,
    cacheWrite: usage.cacheWrite,
    output: turn.facts.usage?.output,
    predicted: Number(!turn.pass),
    readUsd: bill?.read,
    writeUsd: bill?.write,
    uncachedUsd: bill?.uncached,
    outputUsd: bill?.output,
    wastedUsd: summary.ledger.waste(turn),
    lostTokens: finding?.lostTokens ?? 0,
    cause: finding ? causes.indexOf(finding.cause) : -1,
    mark: finding ? Mark[finding.severity] : turn.diverges ? Mark.divergence : Mark.none,
  };
}
