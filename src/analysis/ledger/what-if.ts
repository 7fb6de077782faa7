/** Replays requests with some of their obstacles removed, and bills them again. It needs no text, only token counts. */

import { lazily } from '../../common/lazily';
import { append } from '../../common/maps';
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
  /** The fix adds tokens, writes or a longer lifetime, so it may not pay. */
  hasCost: boolean;
  trimFix?: TrimFix;
  /** For a trim: the saving if all of the text is kept. */
  savedByKeeping?: number;
}

/** One way in which the requests could have been sent. */
interface Plan {
  /** How many of each turn's obstacles are gone. */
  removed: Map<Turn, number>;
  trimFix: TrimFix;
  longLifetime: boolean;
}

/** The usual price of a read, as a share of the input price. It stands in where a model has no price. */
const USUAL_READ_PRICE = 0.1;

const trimFixes: TrimFix[] = ['keep', 'trim-in-bulk', 'breakpoint'];
const NONE: Obstacle[] = [];

/** Answers what-ifs about one set of turns. */
export class WhatIfs {
  constructor(
    private readonly turns: readonly Turn[],
    private readonly money: Money,
  ) {}

  private readonly byConversation = lazily(() => listsBy(this.turns, (turn) => turn.conversation));
  private readonly byAgent = lazily(() => listsBy(this.turns, (turn) => turn.agent));
  private readonly members = lazily(() => new Set(this.turns));

  /** The turns of the agents that have these occurrences, in time order. */
  turnsOfAgents(occurrences: Occurrence[]): Turn[] {
    return gather(this.byAgent(), new Set(occurrences.map(({ turn }) => turn.agent)));
  }

  turnsOfConversations(occurrences: Occurrence[]): Turn[] {
    return gather(this.byConversation(), new Set(occurrences.map(({ turn }) => turn.conversation)));
  }

  /** The effect of removing these obstacles, once those before them are gone. `andBehind` removes the later ones too. */
  effectOf(occurrences: Occurrence[], andBehind = false): Effect {
    const before = new Map<Turn, number>();
    const after = new Map<Turn, number>();
    for (const { turn, depth } of occurrences) {
      if (depth > 0 && !after.has(turn)) before.set(turn, depth);
      after.set(turn, andBehind ? Infinity : depth + 1);
    }
    const has = (test: (obstacle: Obstacle) => unknown) => occurrences.some(({ obstacle }) => test(obstacle));
    const longLifetime = has(({ cause }) => cause === 'ttl-expired');
    const trims = has(({ trim }) => trim);
    const isPriced = occurrences.every(({ turn }) => this.money.rates(turn));
    // The lifetime is chosen in an agent's code, so all of that agent's requests pay for it.
    const turns = longLifetime ? this.turnsOfAgents(occurrences) : this.withParents(occurrences);
    const was = this.replay(turns, { removed: before, trimFix: 'keep', longLifetime: false }, isPriced);

    const effects = (trims ? trimFixes : trimFixes.slice(0, 1)).map((trimFix): Effect => {
      const is = this.replay(turns, { removed: after, trimFix, longLifetime }, isPriced);
      return {
        input: is.input - was.input,
        read: is.read - was.read,
        saved: was.cost - is.cost,
        bill: was.cost,
        isPriced,
        hasCost: longLifetime || trims || has(preventsWrites),
        trimFix: trims ? trimFix : undefined,
      };
    });
    const best = effects.reduce((first, next) => (next.saved > first.saved ? next : first));
    if (trims) best.savedByKeeping = effects[0]?.saved;
    return best;
  }

  /** The affected conversations, and the turns of others that would have to write what these read. */
  private withParents(occurrences: Occurrence[]): Turn[] {
    const turns = this.turnsOfConversations(occurrences);
    const parents = occurrences.flatMap(({ turn: { parent, continues }, verdict }) =>
      parent && !continues && verdict.obstacles.some(preventsWrites) && this.members().has(parent) ? [parent] : [],
    );
    return parents.length === 0 ? turns : [...new Set([...turns, ...parents])].sort((a, b) => a.index - b.index);
  }

  private replay(turns: Turn[], plan: Plan, isPriced: boolean): { input: number; read: number; cost: number } {
    const sums = { input: 0, read: 0, cost: 0 };
    const restored = new Map<number, number>();
    const newPrefixes = prefixesToWrite(plan);
    for (const turn of turns) {
      const usage = replayed(turn, plan, restored, newPrefixes.get(turn));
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

function listsBy(turns: readonly Turn[], keyOf: (turn: Turn) => number): Map<number, Turn[]> {
  const lists = new Map<number, Turn[]>();
  for (const turn of turns) append(lists, keyOf(turn), turn);
  return lists;
}

function gather(lists: Map<number, Turn[]>, keys: Set<number>): Turn[] {
  const turns: Turn[] = [];
  for (const key of keys) for (const turn of lists.get(key) ?? []) turns.push(turn);
  return keys.size > 1 ? turns.sort((a, b) => a.index - b.index) : turns;
}

function relativeRates({ writeFactor, longWriteFactor }: Rules): Rates {
  return { input: 1, read: USUAL_READ_PRICE, write: writeFactor, longWrite: longWriteFactor, output: 0 };
}

/** What each turn has to write, and does not write now, so that the fixed turns can read it. */
function prefixesToWrite({ removed }: Plan): Map<Turn, number> {
  const prefixes = new Map<Turn, number>();
  for (const [turn, count] of removed) {
    const { verdict, parent, continues } = turn;
    if (!verdict?.obstacles.some((obstacle, depth) => depth < count && preventsWrites(obstacle))) continue;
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
function replayed(turn: Turn, plan: Plan, restored: Map<number, number>, newPrefix: number | undefined): Usage {
  const usage = judgedUsage(turn);
  const { verdict, conversation } = turn;
  const obstacles = verdict?.obstacles ?? NONE;
  const removed = plan.removed.get(turn) ?? 0;
  let extra = restored.get(conversation) ?? 0;
  if (removed + extra === 0 && newPrefix === undefined && !plan.longLifetime) return usage;

  const left = obstacles.slice(removed);
  let read = usage.cacheRead;
  if (verdict && removed > 0) read = Math.max(read, Math.min(verdict.ideal, ...left.map(({ ceiling }) => ceiling)));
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
