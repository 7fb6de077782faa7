/** What the terminal, Markdown and SARIF reports say, as plain text. Each of them lays it out and escapes it. */

import type { Source, SourceRange } from '../engine/api';
import { logTrouble, skipReason, usageOnlyHint } from '../wording/logs';
import { money, percent, requests, tokens } from '../wording/numbers';
import * as words from '../wording/problems';
import type { BlamedProblem, BlamedReport } from './blamed';
import { logPlace, shortPath } from './session';
import { plural } from './text';

export type Fact = [label: string, text: string];

const LISTED = 10;

export function headline({ logs, totals, conversationCount, models }: BlamedReport): [where: string, what: string] {
  const [first] = logs;
  const where = first && logs.length === 1 ? logPlace({ file: first.path, line: 0 }) : plural(logs.length, 'log');
  const count = totals.requests + totals.requestsWithoutUsage;
  if (count === 0) return [where, 'no requests'];
  const names = models.map(({ name }) => name).filter(Boolean);
  const used = names.length > 3 ? plural(names.length, 'model') : names.join(', ');
  return [where, `${requests(count)} in ${plural(conversationCount, 'conversation')}${used && ` · ${used}`}`];
}

export function totalFacts(report: BlamedReport): Fact[] {
  const { totals } = report;
  const { ratio, predicted } = report.hits;
  if (totals.requests + totals.requestsWithoutUsage === 0) return [];
  const hits: Fact = ['hit ratio', percent(ratio) + (predicted ? ' predicted' : '')];
  if (totals.requests === 0) return [hits];

  const uncached = Math.max(0, totals.input - totals.cacheRead - totals.cacheWrite);
  const split = `${tokens(totals.cacheRead)} read, ${tokens(totals.cacheWrite)} written, ${tokens(uncached)} uncached`;
  const input = `${tokens(totals.input)} in${totals.hitRatio === null ? '' : ` (${split})`}`;
  const { costUsd, uncachedCostUsd, wastedUsd, lostTokens } = totals;
  const cost = money(costUsd) + (costUsd === null ? '' : ` (${money(uncachedCostUsd)} with no cache)`);
  const wasted =
    wastedUsd === null ? `${tokens(lostTokens)} tokens` : `${money(wastedUsd)} (${tokens(lostTokens)} tokens)`;
  const facts: Fact[] = [hits, ['tokens', `${input}, ${tokens(totals.output)} out`], ['cost', cost]];
  return lostTokens > 0 ? [...facts, ['wasted', wasted]] : facts;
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
  if (kind === 'logic') return `builds this field; ${confidence} confidence`;
  return confidence === 'high' ? undefined : `${confidence} confidence`;
}

/** Where the log shows a problem. */
export function seenAt({ seenAt: place, path, byte }: BlamedProblem): string | undefined {
  return place && logPlace(place) + (path ? `, at ${words.position({ path, byte })}` : '');
}

export function problemFacts(problem: BlamedProblem, { problems }: BlamedReport): Fact[] {
  const { source, alternatives, fixed } = problem;
  const first = problems.find(({ id }) => id === problem.behind);
  // A fall since then is some other problem's doing.
  const rose = fixed && fixed.hitRatioAfter > fixed.hitRatioBefore + 0.01;
  const since = rose
    ? ` The hit ratio rose from ${percent(fixed.hitRatioBefore)} to ${percent(fixed.hitRatioAfter)}.`
    : '';
  const stopped = words.stopped(problem);
  const facts: [string, string | undefined][] = [
    ['why', words.summary(problem)],
    ['value', source?.computedAt && `computed at ${sourcePlace(source.computedAt)}`],
    ['or at', alternatives.map(sourcePlace).join(', ')],
    ['log', seenAt(problem)],
    ['cost', first ? words.behind(first) : words.cost(problem)],
    ['fix', words.advice(problem)],
    ['gain', words.whatIf(problem)],
    ['now', stopped && stopped + since],
  ];
  return facts.filter((fact): fact is Fact => Boolean(fact[1]));
}

/** What could not be read. */
export function warnings({ logs, skipped }: Pick<BlamedReport, 'logs' | 'skipped'>): string[] {
  const all = [
    ...logs.filter(logTrouble).map((log) => `${logPlace({ file: log.path, line: 0 })}: ${logTrouble(log)}`),
    ...skipped.map((skip) => `skipped ${logPlace(skip)}: ${skipReason(skip.reason)}`),
  ];
  return all.length > LISTED + 1
    ? [...all.slice(0, LISTED), `${all.length - LISTED} more like these; --json lists them`]
    : all;
}

/** What the figures assume or leave out, and patterns across conversations. */
export function remarks({ totals, models, variants, hasPrompts }: BlamedReport): string[] {
  const { requestsWithoutUsage, mockedRequests, unpricedRequests, costUsd } = totals;
  const unpriced = costUsd === null ? 'Give' : `The costs leave out ${requests(unpricedRequests)}. Give`;
  return [
    ...variants.map(words.variants),
    ...models.map(words.modelNote),
    models.some(({ name, priced }) => name && !priced) && `${unpriced} prices with --prices.`,
    requestsWithoutUsage > 0 &&
      `The log has no usage for ${requests(requestsWithoutUsage)}, so those hits and misses are predicted.`,
    mockedRequests > 0 &&
      `The usage of ${requests(mockedRequests)} is far too small for the prompt, as a mock's is, so those hits and misses are predicted.`,
    totals.requests + requestsWithoutUsage === 0 && 'Failed calls and token counts are not requests.',
    !hasPrompts && totals.requests > 0 && usageOnlyHint(),
  ].filter((remark) => typeof remark === 'string');
}

/** "2 faults and 1 note", or that all is well. */
export function tally({ problems }: BlamedReport): string {
  const counts = (['fault', 'note'] as const).flatMap((severity) => {
    const count = problems.filter((problem) => problem.severity === severity).length;
    return count > 0 ? [plural(count, severity)] : severity === 'fault' ? ['No faults'] : [];
  });
  return `${counts.join(', ')}.`;
}

/** None where they would only repeat the totals, list single requests or have no figures. */
export function conversationRows({ conversations, totals: all }: BlamedReport): string[][] {
  if (all.requests === 0 || conversations.length < 2 || conversations.every(({ turns }) => turns < 2)) return [];
  const costliest = conversations.toSorted(
    (a, b) => (b.totals.costUsd ?? 0) - (a.totals.costUsd ?? 0) || b.totals.input - a.totals.input,
  );
  const rows = costliest.slice(0, LISTED).map(({ id, title, side, turns, totals }) => {
    const characters = Array.from(title.replace(/\s+/g, ' ').trim());
    const name = characters.length > 32 ? `${characters.slice(0, 31).join('')}…` : characters.join('');
    const spent = [totals.costUsd, totals.wastedUsd].map((usd) =>
      usd !== null || totals.unpricedRequests > 0 ? money(usd) : 'unknown',
    );
    return [`#${id}`, side ? `(side) ${name}` : name, String(turns), percent(totals.hitRatio), ...spent];
  });
  const heading = rows.length < conversations.length ? `${rows.length} costliest conversations` : 'conversation';
  return [['', heading, 'requests', 'hit', 'cost', 'wasted'], ...rows];
}

export function requestRows({ requests: rows = [], findings, listed }: BlamedReport): string[][] {
  if (!listed) return [];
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
