/** What the terminal, Markdown and SARIF reports say, as plain text. Each of them lays it out and escapes it. */

import { isOpenFault, shownTotals } from '../common/reported';
import type {
  BlamedProblem,
  Comparison,
  Filter,
  Report,
  ReportTotals,
  Run,
  Source,
  SourceRange,
  TrendCell,
} from '../engine/api';
import { isSameProgram } from '../engine/reports/runs';
import { internalError, logTrouble, skipReason, unloggedUsage, usageOnlyHint } from '../wording/logs';
import { duration, exact, money, percent, requests, tokens } from '../wording/numbers';
import * as words from '../wording/problems';
import * as runWords from '../wording/runs';
import { changedSinceRun, flowPath, lastChange, whyBlamed } from '../wording/sources';
import { localTime } from './choice';
import { plural } from './plural';
import { logPlace, shortPath } from './session';

export interface ShownReport extends Report {
  filter?: Filter;
  /** False once the log's text has been masked. */
  quoted: boolean;
  /** A workspace was searched for sources. */
  searched: boolean;
  againstBaseline: boolean;
  /** How many runs the logs hold, shown or not. */
  runCount: number;
  trend(cells: number): TrendCell[];
}

export type Fact = [label: string, text: string];

const LISTED = 10;
const BARS = '▁▂▃▄▅▆▇█';

export function headline({
  logs,
  totals,
  conversationCount,
  models,
  filter,
}: ShownReport): [where: string, what: string] {
  const [first] = logs;
  const where = first && logs.length === 1 ? logPlace({ file: first.path, line: 0 }) : plural(logs.length, 'log');
  const { since, until } = filter ?? {};
  const times =
    (since === undefined ? '' : ` since ${localTime(since)}`) +
    (until === undefined ? '' : ` until ${localTime(until)}`);
  const count = totals.requests + totals.requestsWithoutUsage;
  if (count === 0) return [where, 'no requests'];
  const names = models.map(({ name }) => name).filter(Boolean);
  const used = names.length > 3 ? plural(names.length, 'model') : names.join(', ');
  return [where + times, `${requests(count)} in ${plural(conversationCount, 'conversation')}${used && ` · ${used}`}`];
}

/** A bar for a hit ratio, or `?` where that is unknown. */
export function bar({ hitRatio }: TrendCell): string {
  return hitRatio === null ? '?' : (BARS[Math.min(BARS.length - 1, Math.floor(hitRatio * BARS.length))] as string);
}

export function totalFacts({ totals }: ShownReport): Fact[] {
  if (totals.requests + totals.requestsWithoutUsage === 0) return [];
  const { hitRatio, input, cacheRead, cacheWrite, costUsd, wastedUsd } = shownTotals(totals);
  const predicted = totals.predicted ? ' predicted' : '';
  const uncached = Math.max(0, input - cacheRead - cacheWrite);
  const split =
    hitRatio === null
      ? ''
      : ` (${tokens(cacheRead)} read, ${tokens(cacheWrite)} written, ${tokens(uncached)} uncached)`;
  const output = totals.requests > 0 ? `, ${tokens(totals.output)} out` : '';
  const facts: Fact[] = [
    ['hit ratio', percent(hitRatio) + predicted],
    ['tokens', `${tokens(input)} in${split}${output}`],
    ['cost', costSentence(totals)],
  ];
  if (totals.lostTokens === 0) return facts;
  const share = wastedUsd && costUsd ? `${percent(wastedUsd / costUsd)} of spend, ` : '';
  const lost = `${tokens(totals.lostTokens)} tokens${totals.lostMs ? `, ${duration(totals.lostMs)} of computing` : ''}`;
  return [...facts, ['wasted', wastedUsd === null ? lost : `${money(wastedUsd)}${predicted} (${share}${lost})`]];
}

function costSentence({ costUsd, uncachedCostUsd, unpricedRequests, predicted }: ReportTotals): string {
  if (predicted?.costUsd != null) {
    const billed = costUsd === null ? 'for the input alone' : `of which ${money(costUsd)} was billed`;
    return `${money(predicted.costUsd)} predicted, ${billed}`;
  }
  if (costUsd === null) return money(null);
  const uncached = uncachedCostUsd === null ? '' : ` (${money(uncachedCostUsd)} with no cache)`;
  return (
    money(costUsd) + uncached + (unpricedRequests > 0 ? `, without ${requests(unpricedRequests)} of unknown price` : '')
  );
}

/** From the current folder where possible, as terminals and code scanning open paths from there. */
export function sourcePath(source: SourceRange): string {
  const near = shortPath(source.path);
  return near === source.path ? source.file : near;
}

export function sourcePlace(source: SourceRange): string {
  return `${sourcePath(source)}:${source.line}`;
}

/** Says so when a source is less than certain. */
export function sourceDoubt({ confidence, kind }: Source): string | undefined {
  if (kind === 'call') return 'the call that sent the request';
  return confidence === 'high' ? undefined : `${confidence} confidence`;
}

/** Where the log shows a problem. */
export function seenAt({ seenAt: place, path, byte }: BlamedProblem): string {
  return logPlace(place) + (path ? `, at ${words.position({ path, byte })}` : '');
}

/** "fault", "note" or "accepted". */
export function standing({ severity, accepted }: BlamedProblem): string {
  return accepted ? 'accepted' : severity;
}

/** Returns a function that gives the labelled sentences about one of the report's problems. */
export function problemFacts({ problems }: ShownReport): (problem: BlamedProblem) => Fact[] {
  const byId = new Map(problems.map((problem) => [problem.id, problem]));
  return (problem) => {
    const { source, alternatives, fixed } = problem;
    const first = problem.behind === undefined ? undefined : byId.get(problem.behind);
    const since =
      fixed && `The hit ratio went from ${percent(fixed.hitRatioBefore)} to ${percent(fixed.hitRatioAfter)}.`;
    const join = (separator: string, ...parts: (string | undefined)[]) => parts.filter(Boolean).join(separator);
    const facts: [string, string | undefined | null][] = [
      ['what', words.summary(problem)],
      ['why', source && whyBlamed(source)],
      ['value', source?.computedAt && `It is computed at ${sourcePlace(source.computedAt)}.`],
      ['path', source && flowPath(source)],
      ['or at', alternatives.map(sourcePlace).join(', ')],
      ['git', source && lastChange(source)],
      ['log', seenAt(problem)],
      ['cost', first ? words.behind(first) : join(' · ', words.cost(problem), runWords.proportion(problem))],
      ['now', join(' ', runWords.acceptance(problem), words.stopped(problem), since, changedSinceRun(problem))],
      ['gain', words.whatIf(problem)],
      ['fix', !problem.accepted ? words.advice(problem) : undefined],
    ];
    return facts.filter((fact): fact is Fact => Boolean(fact[1]));
  };
}

/** What could not be read. */
export function warnings({
  logs,
  skipped,
  internalErrors,
}: Pick<Report, 'logs' | 'skipped' | 'internalErrors'>): string[] {
  const troubled = logs.filter(logTrouble);
  const count = troubled.length + internalErrors.length + skipped.length;
  const first = [
    ...troubled.map((log) => `${logPlace({ file: log.path, line: 0 })}: ${logTrouble(log)}`),
    ...internalErrors.slice(0, LISTED + 1).map((error) => `${logPlace(error)}: ${internalError(error)}`),
    ...skipped.slice(0, LISTED + 1).map((skip) => `skipped ${logPlace(skip)}: ${skipReason(skip.reason)}`),
  ];
  return count > LISTED + 1
    ? [...first.slice(0, LISTED), `${count - LISTED} more like these; --json lists them`]
    : first;
}

/** What the figures assume or leave out, and patterns across conversations. */
export function remarks({ totals, models, variants, hasPrompts, runs, unlogged }: ShownReport): string[] {
  const { requestsWithoutUsage, mockedRequests } = totals;
  const replayed = new Set(runs.map(runWords.replayNote));
  return [
    ...replayed,
    ...unlogged.slice(0, 3).map((usage) => `${logPlace({ ...usage, line: 0 })}: ${unloggedUsage(usage)}`),
    ...variants.map(words.variants),
    ...models.map(words.modelNote),
    models.some(({ name, priced, selfHosted, missing }) => name && !selfHosted && (!priced || missing)) &&
      'Your own prices go in cacheblame.json, or in the file of --prices.',
    requestsWithoutUsage > 0 &&
      replayed.has(undefined) &&
      `The log has no usage for ${requests(requestsWithoutUsage)}, so those hits and misses are predicted.`,
    mockedRequests > 0 &&
      `The usage of ${requests(mockedRequests)} is far too small for the prompt, as a mock's is, so those hits and misses are predicted.`,
    totals.requests + requestsWithoutUsage === 0 && 'Failed calls and token counts are not requests.',
    !hasPrompts && totals.requests > 0 && usageOnlyHint(),
  ].filter((remark) => typeof remark === 'string');
}

/** "2 faults, 1 note." */
export function tally({ problems }: ShownReport): string {
  const count = (wanted: string) => problems.filter((problem) => standing(problem) === wanted).length;
  const [faults, accepted, notes] = [count('fault'), count('accepted'), count('note')];
  const counts = [
    faults ? plural(faults, 'fault') : 'No faults',
    accepted && `${accepted} accepted`,
    notes && plural(notes, 'note'),
  ];
  return `${counts.filter(Boolean).join(', ')}.`;
}

/** Says which runs a report leaves out, or that it mixes several. */
export function runsShown({ runs, runCount, filter, problems }: ShownReport): string | undefined {
  if (filter?.runs && runs.length < runCount)
    return `This report shows ${runs.length} of ${runCount} runs. List them with “cacheblame runs”, and choose with --run ID or --run all.`;
  if (runs.length < 2) return undefined;
  if (runs.some(({ recorded }) => recorded))
    return `This report adds up ${runs.length} runs. For the newest alone, add --run latest.`;
  return problems.some(isOpenFault)
    ? `The prompt has ${runs.length} versions here. To see the newest beside the one before, add --run latest.`
    : undefined;
}

/** "run 3fa9c1 (2026-12-01 09:30, commit 1a2b3c4)". */
export function runName({ id, recorded, time, commit }: Run): string {
  const details = [time !== undefined && localTime(time), commit && `commit ${commit.slice(0, 7)}`]
    .filter(Boolean)
    .join(', ');
  if (!recorded) return details ? `the log of ${details}` : 'the earlier log';
  return `run ${id}${details && ` (${details})`}`;
}

export function comparisonHeading({ comparison, againstBaseline }: ShownReport): string {
  const run = comparison?.beforeRun;
  return `Compared with ${run ? runName(run) : againstBaseline ? 'the baseline' : 'the earlier requests'}`;
}

/** A heading row, then the figures before and after. */
export function comparisonRows(comparison: Comparison): string[][] {
  const { before, after } = comparison.likeForLike ?? comparison;
  const { inputCostUsd } = comparison;
  const sides = [before, after];
  const dollars = (label: string, amounts: (number | null)[]) =>
    amounts.includes(null) ? [] : [[label, ...amounts.map(money)]];
  const costs = inputCostUsd
    ? dollars('input cost', [inputCostUsd.before, inputCostUsd.after])
    : dollars('cost', [before.costUsd, after.costUsd]);
  const lost = inputCostUsd ? [] : [['lost tokens', ...sides.map((side) => tokens(side.lostTokens))]];
  return [
    ['', before.predicted ? 'before (predicted)' : 'before', after.predicted ? 'after (predicted)' : 'after'],
    ['requests', ...sides.map((side) => exact(side.requests + side.requestsWithoutUsage))],
    ['hit ratio', ...sides.map((side) => percent(shownTotals(side).hitRatio))],
    ...costs,
    ...(costs.length > 0
      ? dollars(
          'wasted',
          sides.map((side) => shownTotals(side).wastedUsd),
        )
      : lost),
  ];
}

export type Change = 'fixed' | 'new' | 'worse' | 'remains' | 'accepted' | 'not seen';

/** What became of each fault. Notes are left out. */
export function changes({ fixed, introduced, remaining, unconfirmed }: Comparison): [Change, string][] {
  const line = (change: Change, problem: BlamedProblem, more?: string): [Change, string][] => {
    if (problem.severity === 'note') return [];
    const place = problem.source ? ` at ${sourcePlace(problem.source)}` : '';
    const stays = change !== 'fixed' && change !== 'not seen' && !isOpenFault(problem);
    return [[stays ? 'accepted' : change, `${words.title(problem)}${place} (${problem.id})${more ? `. ${more}` : ''}`]];
  };
  return [
    ...fixed.flatMap((problem) => line('fixed', problem)),
    ...introduced.flatMap((problem) => line('new', problem)),
    ...remaining.flatMap((problem) => line(problem.worse ? 'worse' : 'remains', problem)),
    ...unconfirmed.flatMap((problem) => line('not seen', problem, runWords.doubt(problem))),
  ];
}

/** Why the figures of a comparison may not be what they seem. */
export function comparisonNotes(comparison: Comparison): string[] {
  const { before, after, likeForLike } = comparison;
  const [was, is] = [before, after].map((side) => side.requests + side.requestsWithoutUsage);
  const unequal =
    was !== is && !likeForLike && 'The runs differ in length, so compare the hit ratios and not the costs.';
  const [first, second] = [comparison.beforeRun?.command, comparison.afterRun?.command];
  const unrelated =
    first && second && !isSameProgram(first, second) && 'The two runs seem to be of different programs.';
  return [runWords.likeForLikeNote(comparison), unequal, unrelated].filter((note) => typeof note === 'string');
}

/** None where they would only repeat the totals, list single requests or have no figures. */
export function conversationRows({ conversations, totals: all, conversationCount }: ShownReport): string[][] {
  if (all.requests === 0 || conversations.length < 2 || conversations.every(({ turns }) => turns < 2)) return [];
  const costliest = conversations.toSorted(
    (a, b) => (b.totals.costUsd ?? 0) - (a.totals.costUsd ?? 0) || b.totals.input - a.totals.input,
  );
  const rows = costliest.slice(0, LISTED).map(({ id, title, model, side, turns, totals }) => {
    const characters = Array.from((title || model).replace(/\s+/g, ' ').trim());
    const name = characters.length > 32 ? `${characters.slice(0, 31).join('')}…` : characters.join('');
    const spent = [totals.costUsd, totals.wastedUsd].map((usd) =>
      usd !== null || totals.unpricedRequests > 0 ? money(usd) : 'unknown',
    );
    return [`#${id}`, side ? `(side) ${name}` : name, String(turns), percent(totals.hitRatio), ...spent];
  });
  const heading = rows.length < conversationCount ? `${rows.length} costliest conversations` : 'conversation';
  return [['', heading, 'requests', 'hit', 'cost', 'wasted'], ...rows];
}

export function requestRows({ requests: rows, findings }: ShownReport): string[][] {
  if (!rows) return [];
  const causes = new Map(findings.map((finding) => [logPlace(finding), finding.cause]));
  const oneFile = rows.every(({ file }) => file === rows[0]?.file);
  return [
    ['line', 'conv.', 'cause', 'input', 'read', 'expected', 'written', 'cost', 'no cache', 'wasted'],
    ...rows.map((row) => {
      const { usage, estimatedInput, expectedRead } = row;
      const count = (value?: number | null) => (value == null ? '?' : tokens(value));
      return [
        oneFile ? String(row.line) : logPlace(row),
        `#${row.conversation}`,
        causes.get(logPlace(row)) ?? '',
        !usage && estimatedInput ? `~${tokens(estimatedInput)}` : count(usage?.input),
        count(usage?.readUnreported ? null : usage?.cacheRead),
        count(expectedRead),
        count(usage?.cacheWrite),
        ...[row.costUsd, row.uncachedCostUsd].map((usd) => (usage ? money(usd) : '?')),
        row.wastedUsd ? money(row.wastedUsd) : '',
      ];
    }),
  ];
}
