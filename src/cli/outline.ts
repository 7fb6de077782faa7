/** What the terminal, Markdown and SARIF reports say, as plain text. Each of them lays it out and escapes it. */

import { isOpenFault, shownTotals } from '../common/reported';
import type { BlamedProblem, Filter, Report, ReportTotals, Source, SourceRange, TrendCell } from '../engine/api';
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
  return atMost(LISTED, [
    ...logs.filter(logTrouble).map((log) => `${logPlace({ file: log.path, line: 0 })}: ${logTrouble(log)}`),
    ...internalErrors.map((error) => `${logPlace(error)}: ${internalError(error)}`),
    ...skipped.map((skip) => `skipped ${logPlace(skip)}: ${skipReason(skip.reason)}`),
  ]);
}

function atMost(limit: number, sentences: string[]): string[] {
  if (sentences.length <= limit + 1) return sentences;
  return [
    ...sentences.slice(0, limit),
    `There are ${exact(sentences.length - limit)} more like these. --json lists them.`,
  ];
}

/** Puts a blank line between the paragraphs that have any lines. */
export function joined(paragraphs: string[][]): string {
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

/** What the figures assume or leave out, and patterns across conversations. */
export function remarks({ totals, models, variants, hasPrompts, runs, unlogged }: ShownReport): string[] {
  const { requestsWithoutUsage, mockedRequests } = totals;
  const replayed = new Set(runs.map(runWords.replayNote));
  return [
    ...replayed,
    ...atMost(
      3,
      unlogged.map((usage) => `${logPlace({ ...usage, line: 0 })}: ${unloggedUsage(usage)}`),
    ),
    ...atMost(LISTED, variants.map(words.variants)),
    ...atMost(
      LISTED,
      models.flatMap((model) => words.modelNote(model) ?? []),
    ),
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
