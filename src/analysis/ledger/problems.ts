/** Sums up the occurrences of each problem, and ranks the problems. */

import { traits } from '../../common/causes';
import { append } from '../../common/maps';
import type { Problem } from '../results';
import type { Turn } from '../turn';
import { flaps, hitRatio, stoppedFor, wouldShow } from './course';
import { lostMs, lostTokens, wastedUsd } from './loss';
import { add, type Money } from './money';
import { measured, type Occurrence, type Ruling } from './occurrence';
import type { Runs } from './runs';
import { type Effect, judgedUsage, type WhatIfs } from './what-if';

/** Following a problem over time takes a pass over its agents' turns, so only the first faults get that. */
const FOLLOWED = 200;

export interface Selection {
  turns: readonly Turn[];
  /** The reported occurrences in those turns, by problem. */
  occurrences: Map<string, Occurrence[]>;
  /** The index of the newest run that has a problem, in these turns or in others. */
  lastRunOf: (problem: string) => number;
  /** The problem of a turn's finding. */
  findingOf: (turn: Turn) => string | undefined;
  whatIfs: WhatIfs;
  runs: Runs;
  money: Money;
}

interface Draft {
  problem: Problem;
  occurrences: Occurrence[];
  effect: Effect | undefined;
  depth: number;
}

/** Faults come first, by what their fix saves. A problem that is hidden comes right after the one that hides it. */
export function problemsOf(selection: Selection): Problem[] {
  const levels = new Map<string | undefined, Draft[]>();
  for (const occurrences of selection.occurrences.values()) {
    const one = draft(occurrences, selection);
    append(levels, one.problem.behind, one);
  }
  if (levels.size === 0) return [];
  const sums = { input: 0, read: 0 };
  for (const turn of selection.turns) {
    const { input, cacheRead } = judgedUsage(turn);
    sums.input += input;
    sums.read += cacheRead;
  }

  const ranked = (levels.get(undefined) ?? []).sort(byWorth).flatMap((first) => {
    const hidden = first.problem.severity === 'fault' ? (levels.get(first.problem.id) ?? []) : [];
    const drafts = [first, ...hidden.filter((one) => !echoes(one, first)).sort((a, b) => a.depth - b.depth)];
    const reached = { ...sums, owed: 0 };
    for (const one of drafts) addWhatIf(one, reached);
    return drafts;
  });
  for (const one of ranked.filter(({ problem }) => problem.severity === 'fault').slice(0, FOLLOWED))
    addCourse(one, selection);
  return ranked.map(({ problem }) => problem);
}

/** Settings that only ever change together are one decision in the code, and so one problem. */
function echoes({ problem: hidden }: Draft, { problem: first }: Draft): boolean {
  return (
    traits[hidden.cause].about === 'key' && traits[first.cause].about === 'key' && hidden.requests === first.requests
  );
}

function byWorth(a: Draft, b: Draft): number {
  const isFault = ({ problem }: Draft) => Number(problem.severity === 'fault');
  // The waste is what the fix saves once the problems behind it are fixed too, unless the fix has a cost of its own.
  const worth = ({ problem, effect }: Draft) =>
    effect?.isPriced && (effect.trimFix || problem.longerLifetime?.pays) ? effect.saved : (problem.wastedUsd ?? 0);
  return isFault(b) - isFault(a) || worth(b) - worth(a) || b.problem.lostTokens - a.problem.lostTokens;
}

function draft(all: Occurrence[], { whatIfs, runs, money, findingOf }: Selection): Draft {
  const occurrences = measured(all);
  const last = occurrences.at(-1) as Occurrence;
  const ruling = (occurrences.findLast((one) => one.ruling?.severity === 'fault') ?? last).ruling as Ruling;
  const isTypical = (one: Occurrence) => one.ruling === ruling && one.obstacle.cause === ruling.cause;
  const { turn: example, obstacle, depth } = occurrences.findLast(isTypical) ?? last;
  const problem: Problem = {
    id: ruling.id,
    cause: ruling.cause,
    severity: ruling.severity,
    noteReason: ruling.noteReason,
    runs: [...new Set(all.map(({ turn }) => runs.idOf(turn)))],
    path: obstacle.path,
    byte: obstacle.byte,
    evidence: obstacle.evidence,
    requests: occurrences.length,
    lostTokens: 0,
    wastedUsd: depth > 0 && money.rates(example) ? 0 : null,
    predicted: occurrences.some(({ verdict }) => verdict.predicted),
    example: example.id,
  };
  if (depth > 0) problem.behind = findingOf(example);
  else
    for (const finding of occurrences) {
      problem.lostTokens += lostTokens(finding);
      problem.wastedUsd = add(problem.wastedUsd, wastedUsd(finding, money));
      const ms = lostMs(finding);
      if (ms !== null) problem.lostMs = (problem.lostMs ?? 0) + ms;
    }

  const hasFix = ruling.severity === 'fault' || ruling.noteReason === 'fix-costs-more';
  const effect = hasFix ? whatIfs.effectOf(occurrences) : undefined;
  if (effect && ruling.cause === 'ttl-expired') {
    const lifetimeMs = example.facts.route.rules.longLifetimeMs ?? 0;
    problem.longerLifetime = { lifetimeMs, savedUsd: effect.isPriced ? effect.saved : null, pays: effect.saved > 0 };
  }
  if (ruling.severity === 'note' && effect?.savedByKeeping !== undefined && effect.savedByKeeping < 0)
    problem.keepingAdds = -effect.savedByKeeping / effect.bill;
  return { problem, occurrences: all, effect, depth };
}

/** `reached` holds the totals with the problems before this one fixed, and is moved on past this one. */
function addWhatIf({ problem, effect }: Draft, reached: { input: number; read: number; owed: number }): void {
  if (problem.severity === 'note' || !effect) return;
  const hitRatioBefore = reached.read / reached.input;
  reached.input += effect.input;
  reached.read += effect.read;
  // A fix that only pays together with the next one passes its cost on to that one.
  const saved = effect.saved - reached.owed;
  reached.owed = Math.max(0, -saved);
  if (effect.read <= 0 || saved <= 0) return;
  const savedUsd = effect.isPriced ? saved : null;
  if (problem.longerLifetime) problem.longerLifetime.savedUsd = savedUsd;
  problem.whatIf = { hitRatioBefore, hitRatioAfter: reached.read / reached.input, savedUsd, fix: effect.trimFix };
}

function addCourse({ problem, occurrences }: Draft, { whatIfs, runs, lastRunOf }: Selection): void {
  const related = whatIfs.turnsOfAgents(occurrences);
  if (traits[problem.cause].mayFlap && flaps(occurrences, related)) problem.flaps = true;
  problem.stoppedFor = stoppedFor(occurrences, related);

  const later = runs.list().slice(lastRunOf(problem.id) + 1);
  if (later.length === 0) return;
  const during = related.filter((turn) => problem.runs.includes(runs.idOf(turn)));
  const proof = later.findLast(({ turns }) => wouldShow(occurrences, during, turns));
  if (!proof) return;
  problem.fixed = { hitRatioBefore: hitRatio(during), hitRatioAfter: hitRatio(proof.turns) };
  problem.stoppedFor ??= proof.turns.length;
}
