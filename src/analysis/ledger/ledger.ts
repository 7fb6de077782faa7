import type { Cause } from '../../common/causes';
import { append } from '../../common/maps';
import type { Finding, Problem, Totals } from '../results';
import type { Turn } from '../turn';
import type { Obstacle } from '../verdict';
import { wouldShow } from './course';
import { Designs, type FailedCall } from './designs';
import { Grouping } from './grouping';
import { isWaste, lostMs, lostTokens, wastedUsd } from './loss';
import { add, type Money } from './money';
import type { Occurrence } from './occurrence';
import { problemsOf } from './problems';
import { Runs, type RunTurns } from './runs';
import { rule } from './severity';
import { WhatIfs } from './what-if';

export type { FailedCall, RunTurns };

/** Judges the misses of all turns as problems. It holds for one revision of the analysis and one set of prices. */
export class Ledger {
  /** By turn index: the turn's first obstacle. */
  private readonly firsts: (Occurrence | undefined)[];
  /** By problem: the occurrences that are reported, in time order. */
  private readonly reported: Map<string, Occurrence[]>;
  private readonly runList: Runs;
  private readonly versionStarts: number[];
  private readonly whatIfs: WhatIfs;

  constructor(
    private readonly turns: readonly Turn[],
    readonly money: Money,
    failures: readonly FailedCall[] = [],
  ) {
    const runs = (this.runList = new Runs(turns));
    this.versionStarts = runs.versionStarts.map(({ index }) => index);
    this.whatIfs = new WhatIfs(turns, money);
    this.firsts = Array<Occurrence | undefined>(turns.length);
    const grouping = new Grouping();
    const designs = new Designs(turns, runs, failures);
    for (const turn of turns) if (turn.verdict) this.firsts[turn.index] = enter(turn, grouping, designs);

    const whatIfsByRun = new Map<string, WhatIfs>();
    const whatIfsIn = (id: string) => {
      if (runs.list().length === 1) return this.whatIfs;
      if (whatIfsByRun.size === 0)
        for (const run of runs.list()) whatIfsByRun.set(run.id, new WhatIfs(run.turns, money));
      return whatIfsByRun.get(id) ?? this.whatIfs;
    };
    for (const group of grouping.groups()) {
      const byRun = new Map<string, Occurrence[]>();
      for (const occurrence of group.occurrences) append(byRun, runs.idOf(occurrence.turn), occurrence);
      for (const [id, occurrences] of byRun) rule(group, occurrences, whatIfsIn(id));
    }
    this.reported = this.reportedIn(turns);
  }

  /** A turn's reported occurrence of a problem, or else its finding. */
  private occurrence(turn: Turn, problem?: string): Occurrence | undefined {
    const first = this.firsts[turn.index];
    if (!first?.ruling || first.turn !== turn) return undefined;
    for (let one: Occurrence | undefined = first; one && problem; one = one.next)
      if (one.ruling?.id === problem) return one;
    return first;
  }

  private reportedIn(turns: readonly Turn[]): Map<string, Occurrence[]> {
    const byProblem = new Map<string, Occurrence[]>();
    for (const turn of turns) {
      for (let one = this.occurrence(turn); one; one = one.next) {
        const id = one.ruling?.id;
        if (id !== undefined && byProblem.get(id)?.at(-1)?.turn !== turn) append(byProblem, id, one);
      }
    }
    return byProblem;
  }

  /** A turn's finding or, given a problem that stands behind that finding, what the turn shows of that problem. */
  finding(turn: Turn, problem?: string): Finding | undefined {
    const occurrence = this.occurrence(turn, problem);
    if (!occurrence?.ruling) return undefined;
    const { id, severity, noteReason } = occurrence.ruling;
    const { cause, path, byte, evidence } = occurrence.obstacle;
    return {
      cause,
      severity,
      noteReason,
      path,
      byte,
      lostTokens: lostTokens(occurrence),
      wastedUsd: this.waste(turn),
      predicted: occurrence.verdict.predicted,
      evidence,
      problem: id,
    };
  }

  /** A turn's obstacle for a problem, or else that of its finding. */
  obstacle(turn: Turn, problem?: string): Obstacle | undefined {
    return this.occurrence(turn, problem)?.obstacle;
  }

  /** Whether a turn has a problem with this cause, as its finding or behind that. */
  hasCause(turn: Turn, cause: Cause): boolean {
    for (let one = this.occurrence(turn); one; one = one.next) if (one.ruling?.cause === cause) return true;
    return false;
  }

  /** What a turn's finding cost: 0 without one, and null where the price or the loss itself is unknown. */
  waste(turn: Turn): number | null {
    const finding = this.occurrence(turn);
    if (finding) return wastedUsd(finding, this.money);
    return this.money.rates(turn) ? 0 : null;
  }

  totals(turns = this.turns): Totals {
    const spending = this.money.spending(turns);
    const isKnown = spending.costUsd !== null && spending.hitRatio !== null;
    const totals: Totals = { ...spending, wastedUsd: isKnown ? 0 : null, lostTokens: 0, lostMs: null };
    let isInDoubt = false;
    for (const turn of turns) {
      if (turn.facts.rare?.prefillMs !== undefined) totals.lostMs ??= 0;
      const finding = this.occurrence(turn);
      isInDoubt ||= finding?.obstacle.evidence.doubtful === true;
      // Waste is a part of the bill, so predicted waste stands in for it only where nothing was billed.
      if (!finding || !isWaste(finding) || (finding.verdict.predicted && spending.requests > 0)) continue;
      totals.lostTokens += lostTokens(finding);
      const wasted = wastedUsd(finding, this.money);
      isInDoubt ||= wasted === null;
      totals.wastedUsd = add(totals.wastedUsd, wasted);
      totals.lostMs = add(totals.lostMs, lostMs(finding));
    }
    if (isInDoubt && totals.wastedUsd === 0) totals.wastedUsd = null;
    return totals;
  }

  /** The problems that these turns show, which must be in time order. Each keeps the severity that it has in its run. */
  problems(turns = this.turns): Problem[] {
    const isAll = turns.length === this.turns.length;
    return problemsOf({
      turns,
      occurrences: isAll ? this.reported : this.reportedIn(turns),
      lastRunOf: (id) => this.lastRunOf(id),
      findingOf: (turn) => this.occurrence(turn)?.ruling?.id,
      whatIfs: isAll ? this.whatIfs : new WhatIfs(turns, this.money),
      runs: this.runList,
      money: this.money,
    });
  }

  /** The index, in `runs()`, of the newest run that has a problem. */
  private lastRunOf(problem: string): number {
    const ids = new Set(this.reported.get(problem)?.map(({ turn }) => this.runOf(turn)));
    return this.runs().findLastIndex(({ id }) => ids.has(id));
  }

  runOf(turn: Turn): string {
    return this.runList.idOf(turn);
  }

  /** Oldest first. */
  runs(): RunTurns[] {
    return this.runList.list();
  }

  /** Whether other turns, of any session, would have shown one of this ledger's problems if it were still there. */
  wouldShow(problem: string, turns: readonly Turn[]): boolean {
    const occurrences = this.reported.get(problem);
    if (!occurrences) return false;
    const runs = new Set(occurrences.map(({ turn }) => this.runOf(turn)));
    const related = this.whatIfs.turnsOfAgents(occurrences).filter((turn) => runs.has(this.runOf(turn)));
    return wouldShow(occurrences, related, turns);
  }

  /** The index of the first turn whose finding or run is not what an earlier ledger said, or else `Infinity`. */
  firstChangeSince(earlier: Ledger): number {
    const [was, is] = [earlier.versionStarts, this.versionStarts];
    const moved = Math.min(
      ...was.filter((index) => !is.includes(index)),
      ...is.filter((index) => !was.includes(index)),
    );
    const end = Math.min(moved, earlier.firsts.length, this.firsts.length);
    for (let index = 0; index < end; index++) {
      const [before, after] = [earlier.firsts[index]?.ruling, this.firsts[index]?.ruling];
      if (before?.id !== after?.id || before?.noteReason !== after?.noteReason) return index;
    }
    return moved;
  }
}

/** Makes an occurrence of each of a turn's obstacles, and returns the first. */
function enter(turn: Turn, grouping: Grouping, designs: Designs): Occurrence | undefined {
  const { verdict } = turn;
  let first: Occurrence | undefined;
  let last: Occurrence | undefined;
  for (let depth = 0; verdict && depth < verdict.obstacles.length; depth++) {
    const obstacle = verdict.obstacles[depth] as Obstacle;
    const noteReason = obstacle.noteReason ?? (depth === 0 ? designs.of(turn, obstacle) : undefined);
    // A note hides what stands behind it whatever the user fixes, and is of no use behind another obstacle.
    if (noteReason && depth > 0) break;
    const occurrence: Occurrence = { turn, verdict, obstacle, depth, ruling: undefined, next: undefined };
    grouping.add(occurrence, noteReason);
    if (last) last.next = occurrence;
    first ??= occurrence;
    last = occurrence;
    if (noteReason) break;
  }
  return first;
}
