/** Replays requests with some of their obstacles removed, and bills them again. It needs no text, only token counts. */

import { lazily } from '../../common/lazily';
import { groupBy } from '../../common/maps';
import type { Usage } from '../../providers/call';
import { costOf, type Rates } from '../../providers/prices';
import type { Rules } from '../../providers/rules';
import { cacheModelOf } from '../cache/models';
import type { TrimFix } from '../results';
import type { Turn } from '../turn';
import { type Obstacle, preventsWrites } from '../verdict';
import { type Money, usageOrPrediction } from './money';
import type { Occurrence } from './occurrence';

/** What a fix changes, summed over the requests that it touches. */
export interface Effect {
  /** The tokens that it adds to the input, and to the reads. */
  input: number;
  read: number;
  /** In USD, or in uncached tokens where a model has no price. It is negative if the fix costs more than it saves. */
  saved: number;
  /** The input bill of the affected conversations, in the same unit. */
  bill: number;
  isPriced: boolean;
  trimFix?: TrimFix;
  /** For a trim: the saving if all of the text is kept. */
  savedByKeeping?: number;
}

/** One way in which the requests could have been sent. */
interface Plan {
  turns: readonly Turn[];
  /** For each of the turns: how many of its obstacles are gone. */
  removed: Int32Array;
  trimFix: TrimFix;
  longLifetime: boolean;
}

/** The usual price of a read, as a share of the input price. It stands in where a model has no price. */
const USUAL_READ_PRICE = 0.1;

const trimFixes: TrimFix[] = ['keep', 'trim-in-bulk', 'breakpoint'];
const NONE: readonly Obstacle[] = [];
const byIndex = (a: Turn, b: Turn) => a.index - b.index;

/** Answers what-ifs about one set of turns. */
export class WhatIfs {
  constructor(
    private readonly turns: readonly Turn[],
    private readonly money: Money,
  ) {}

  private readonly byConversation = lazily(() => groupBy(this.turns, (turn) => turn.conversation));
  private readonly byAgent = lazily(() => groupBy(this.turns, (turn) => turn.agent));
  private readonly members = lazily(() => new Set(this.turns));

  /** The turns of the agents that have these occurrences, in time order. */
  turnsOfAgents(occurrences: Occurrence[]): readonly Turn[] {
    return this.gather(this.byAgent(), occurrences, (turn) => turn.agent);
  }

  turnsOfConversations(occurrences: Occurrence[]): readonly Turn[] {
    return this.gather(this.byConversation(), occurrences, (turn) => turn.conversation);
  }

  private gather(
    lists: Map<number, Turn[]>,
    occurrences: Occurrence[],
    keyOf: (turn: Turn) => number,
  ): readonly Turn[] {
    const keys = new Set<number>();
    for (const { turn } of occurrences) keys.add(keyOf(turn));
    // A pass over all turns is quicker than sorting most of them.
    if (2 * keys.size > lists.size) return this.turns.filter((turn) => keys.has(keyOf(turn)));
    return [...keys].flatMap((key) => lists.get(key) ?? []).sort(byIndex);
  }

  /**
   * The effect of removing these obstacles, which are in time order, once those before them are gone. `andBehind` removes
   * the later ones too.
   */
  effectOf(occurrences: Occurrence[], andBehind = false): Effect {
    const has = (test: (obstacle: Obstacle) => unknown) => occurrences.some(({ obstacle }) => test(obstacle));
    const longLifetime = has(({ cause }) => cause === 'ttl-expired');
    const trims = has(({ trim }) => trim);
    const isPriced = occurrences.every(({ turn }) => this.money.rates(turn));
    // The lifetime is chosen in an agent's code, so all of that agent's requests pay for it.
    const turns = longLifetime ? this.turnsOfAgents(occurrences) : this.withParents(occurrences);
    const [before, after] = [new Int32Array(turns.length), new Int32Array(turns.length)];
    let at = 0;
    for (const { turn, verdict, depth } of occurrences) {
      at = turns.indexOf(turn, at);
      if (after[at] === 0) before[at] = depth;
      after[at] = andBehind ? verdict.obstacles.length : depth + 1;
    }
    const was = this.replay({ turns, removed: before, trimFix: 'keep', longLifetime: false }, isPriced);

    const effects = (trims ? trimFixes : trimFixes.slice(0, 1)).map((trimFix): Effect => {
      const is = this.replay({ turns, removed: after, trimFix, longLifetime }, isPriced);
      return {
        input: is.input - was.input,
        read: is.read - was.read,
        saved: was.cost - is.cost,
        bill: was.cost,
        isPriced,
        trimFix: trims ? trimFix : undefined,
      };
    });
    const best = effects.reduce((first, next) => (next.saved > first.saved ? next : first));
    if (trims) best.savedByKeeping = effects[0]?.saved;
    return best;
  }

  /** The affected conversations, and the turns of others that would have to write what these read. */
  private withParents(occurrences: Occurrence[]): readonly Turn[] {
    const turns = this.turnsOfConversations(occurrences);
    const parents: Turn[] = [];
    for (const { turn, verdict } of occurrences) {
      const { parent } = turn;
      if (parent && !turn.continues && verdict.obstacles.some(preventsWrites) && this.members().has(parent))
        parents.push(parent);
    }
    return parents.length === 0 ? turns : [...new Set([...turns, ...parents])].sort(byIndex);
  }

  private replay(plan: Plan, isPriced: boolean): { input: number; read: number; cost: number } {
    const sums = { input: 0, read: 0, cost: 0 };
    const restored = new Map<number, number>();
    const newPrefixes = prefixesToWrite(plan);
    for (let at = 0; at < plan.turns.length; at++) {
      const turn = plan.turns[at] as Turn;
      const usage = replayed(turn, plan.removed[at] ?? 0, plan, restored, newPrefixes.get(turn));
      const rates = isPriced ? this.money.rates(turn, usage.input) : relativeRates(turn.facts.route.rules);
      if (!rates) continue;
      const { read, write, uncached } = costOf(usage, rates);
      sums.input += usage.input;
      sums.read += usage.cacheRead;
      sums.cost += read + write + uncached;
    }
    return sums;
  }
}

/** Whether the fix adds tokens, writes or a longer lifetime, so that it may not pay. */
export function hasCost(occurrences: Occurrence[]): boolean {
  return occurrences.some(
    ({ obstacle }) => obstacle.cause === 'ttl-expired' || obstacle.trim || preventsWrites(obstacle),
  );
}

function relativeRates({ writeFactor, longWriteFactor }: Rules): Rates {
  return { input: 1, read: USUAL_READ_PRICE, write: writeFactor, longWrite: longWriteFactor, output: 0 };
}

/** What each turn has to write, and does not write now, so that the fixed turns can read it. */
function prefixesToWrite({ turns, removed }: Plan): Map<Turn, number> {
  const prefixes = new Map<Turn, number>();
  for (let at = 0; at < turns.length; at++) {
    const turn = turns[at] as Turn;
    const count = removed[at] ?? 0;
    if (count === 0 || !turn.verdict?.obstacles.slice(0, count).some(preventsWrites)) continue;
    const { verdict, parent, continues } = turn;
    for (const writer of parent ? [turn, parent] : [turn])
      prefixes.set(writer, Math.max(prefixes.get(writer) ?? 0, continues ? Infinity : verdict.ideal));
  }
  return prefixes;
}

/** The usage of one pass over the prompt, with the read that the verdict was made on. */
export function judgedUsage(turn: Turn): Usage {
  const usage = turn.pass ?? usageOrPrediction(turn);
  const { verdict, facts } = turn;
  if (!verdict?.predicted || !turn.pass) return usage;
  const { rules } = facts.route;
  const cannotWrite = verdict.obstacles.some(preventsWrites);
  const cacheWrite = cannotWrite ? 0 : cacheModelOf(rules).written(usage.input, verdict.read, rules);
  return { ...usage, cacheRead: verdict.read, cacheWrite };
}

/** A turn's usage under a plan. `restored` holds, by conversation, the trimmed tokens that the plan sends again. */
function replayed(
  turn: Turn,
  removed: number,
  plan: Plan,
  restored: Map<number, number>,
  newPrefix: number | undefined,
): Usage {
  const usage = judgedUsage(turn);
  const { verdict, conversation } = turn;
  const obstacles = verdict?.obstacles ?? NONE;
  let extra = restored.get(conversation) ?? 0;
  if (removed + extra === 0 && newPrefix === undefined && !plan.longLifetime) return usage;

  const left = obstacles.slice(removed);
  let read = usage.cacheRead;
  if (verdict && removed > 0)
    read = Math.max(
      read,
      left.reduce((most, { ceiling }) => Math.min(most, ceiling), verdict.ideal),
    );
  const trim = obstacles.find((obstacle, depth) => depth < removed && obstacle.trim)?.trim;
  if (trim && plan.trimFix === 'breakpoint') read = Math.max(usage.cacheRead, Math.min(read, trim.unchanged));
  else if (trim) extra += trim.tokens;
  // Trimming in bulk lets the prompt grow to twice its size, and then cuts it back to what was really sent.
  const isCut = trim !== undefined && plan.trimFix === 'trim-in-bulk' && extra > usage.input;
  if (isCut) read = usage.cacheRead;
  if (isCut || left[0]?.cause === 'compaction') extra = 0;
  if (extra > 0 || isCut || left.length > 0) restored.set(conversation, extra);
  if (left.length === 0) read += extra;

  const { rules } = turn.facts.route;
  const input = usage.input + extra;
  const stillWritten = usage.cacheWrite > 0 ? usage.cacheRead + usage.cacheWrite + extra - read : 0;
  const nowWritten = cacheModelOf(rules).written(Math.min(input, newPrefix ?? 0), read, rules);
  const cacheWrite = Math.max(0, stillWritten, nowWritten);
  const longShare = plan.longLifetime ? 1 : (usage.longWrite ?? 0) / (usage.cacheWrite || 1);
  return { input, cacheRead: read, cacheWrite, longWrite: cacheWrite * longShare, output: 0 };
}
