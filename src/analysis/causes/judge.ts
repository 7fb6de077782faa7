import { traits } from '../../common/causes';
import { lazily } from '../../common/lazily';
import { weightOf } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Rules } from '../../providers/rules';
import { type Cache, isAlive } from '../cache/cache';
import { cacheModelOf } from '../cache/models';
import type { Scale } from '../cache/scale';
import type { Pair } from '../compare/pair';
import { readsWhatWasLeft } from '../lineage/by-size';
import { isNamed, type KnownTurns } from '../lineage/known-turns';
import type { Link } from '../lineage/lineage';
import type { Memory, MemoryTable } from '../memory';
import { COLD_START_MS, fallsShort, LEAST_FAULT, LEAST_LOSS } from '../thresholds';
import type { Turn } from '../turn';
import type { Obstacle, Verdict } from '../verdict';
import { AgentMarks } from './agent-marks';
import { measurePrompts, measureUsage } from './measure';
import { assume, type ChangedReply, doubt, type Miss, type PromptMiss, type Suspect } from './miss';
import { obstaclesInPrompts, obstaclesInUsage, slightObstacles } from './obstacles';
import { changeInReply, replyAt } from './reply';
import { isPrewarmed, isRerun } from './runs';
import { VerdictSharing } from './sharing';

/** Reading a reply again is slow. After this many came back unchanged in a row, only a large loss is worth it. */
const FAITHFUL_REPLIES = 8;

/** Times without a zone repeat for this long at the end of summer time. */
const REPEATED_HOUR_MS = 3_600_000;

/** Stands in place of a count of misses. */
const HAS_CACHED = 2 ** 30;

/**
 * Decides whether a request read less than it could have and, if so, why. Usage is the judge, and the diff is the
 * explanation. Whether the miss is a fault is left to the ledger, which sees all requests that share its cause.
 */
export class Judge {
  /** By route: how many misses it has had, until it shows any use of a cache. */
  private readonly misses: MemoryTable;
  /** By agent and kind of reply: how many came back unchanged in a row. */
  private readonly faithfulReplies: MemoryTable;
  private readonly sharing = new VerdictSharing();
  private readonly marks = new AgentMarks();

  constructor(
    memory: Memory,
    private readonly known: KnownTurns,
    private readonly cache: Cache,
  ) {
    this.misses = memory.table();
    this.faithfulReplies = memory.table();
  }

  /** Learns what a turn, once judged, shows of its endpoint. */
  observe({ pass, verdict, facts: { route } }: Turn): void {
    const misses = this.misses.get(route.scope) ?? 0;
    if (misses === HAS_CACHED) return;
    if (pass && pass.cacheRead + pass.cacheWrite > 0) this.misses.set(route.scope, HAS_CACHED);
    else if (verdict) this.misses.set(route.scope, misses + 1);
  }

  private suspect(turn: Turn, parent: Turn, rules: Rules, isPrewarmed = false): Suspect {
    const usage = turn.pass;
    const predicted = !usage || usage.readUnreported === true || isPrewarmed;
    const misses = this.misses.get(turn.facts.route.scope) ?? 0;
    const endpoint = { hasCached: misses === HAS_CACHED, misses: misses % HAS_CACHED };
    const read = predicted ? (turn.expectedRead ?? 0) : usage.cacheRead;
    const tip = turn.continues ? undefined : this.known.tipOf(parent.conversation);
    const lastSender = tip?.shape.inherited ? tip : parent;
    return { turn, parent, lastSender, rules, model: cacheModelOf(rules), read, predicted, endpoint };
  }

  /** Judges a turn by its counts, its time and whatever the log or the provider says. */
  byUsage(turn: Turn, parent: Turn): Verdict | undefined {
    const usage = turn.pass;
    if (!usage || usage.readUnreported || !parent.pass || !fallsShort(usage.cacheRead, parent.size)) return undefined;
    const suspect = this.suspect(turn, parent, turn.facts.route.rules);
    const { read, rules, model } = suspect;
    const measure = measureUsage(suspect);
    const { undisturbed } = measure;
    if (!model.caches || undisturbed < rules.minimum || !fallsShort(read, undisturbed)) return undefined;
    if (isOutOfOrder(turn, parent)) return undefined;

    const miss: Miss = Object.assign(suspect, measure, {
      matters: (ceiling: number) => fallsShort(ceiling, undisturbed),
    });
    const obstacles = obstaclesInUsage(miss);
    const [first] = obstacles;
    if (!first || (first.cause !== 'compaction' && !fallsShort(read, miss.ideal))) return undefined;
    const isStated = first.evidence.variant === 'usage-only';
    const isGuessed = turn.facts.conversation !== parent.facts.conversation || turn.facts.conversation === undefined;
    if (!isGuessed || isStated || turn.shape.inherited) return this.sharing.share(verdictOf(miss, obstacles));
    // Among many users, a size points to a wrong parent so often that only a parent that was hitting is worth a word.
    const wasHitting = parent.parent !== undefined && readsWhatWasLeft(parent, parent.parent);
    const isWorthTelling = read === 0 || (wasHitting && first.noteReason !== 'unexplained');
    return isWorthTelling ? verdictOf(miss, [doubt(first, 'parent')]) : undefined;
  }

  /** Judges a turn by its prompt and its parent's. `pairOf` reads the parent's prompt again, which is slow. */
  withPrompts(
    turn: Turn,
    link: Link,
    prompt: Prompt,
    scale: Scale,
    pairOf: () => Pair | undefined,
  ): Verdict | undefined {
    const { parent } = link;
    const suspect = this.suspect(turn, parent, prompt.rules, isPrewarmed(turn, parent, prompt, scale));
    if (!turn.continues && startsCold(suspect)) return undefined;
    const changedReply = link.intact && link.continues ? this.changedReply(suspect, prompt) : undefined;
    if (!changedReply && !mayHaveMissed(suspect, link, prompt)) return hiddenCounts(suspect);
    const pair = pairOf();
    if (!pair) return link.continues ? this.byUsage(turn, parent) : undefined;

    const { known, cache } = this;
    const longest = lazily(() => cache.longest(turn, prompt));
    // Spreading into a larger object takes V8 several times as long, and this runs for every miss.
    const evidence = Object.assign(suspect, { prompt, pair, scale, known, changedReply, longest });
    const measure = measurePrompts(evidence);
    const least = leastLoss(link);
    const matters = (ceiling: number) => measure.ideal - ceiling >= least || fallsShort(ceiling, measure.undisturbed);
    const verdict = this.sharing.share(judgePrompts(Object.assign(evidence, measure, { matters })));
    if (verdict) this.marks.addTo(verdict.obstacles, prompt);
    return (turn.isInRunOf(parent) ? verdict : betweenRuns(verdict, suspect)) ?? hiddenCounts(suspect);
  }

  private changedReply({ turn, parent, rules, read, predicted }: Suspect, prompt: Prompt): ChangedReply | undefined {
    if (!rules.cachesReply || predicted) return undefined;
    const start = prompt.historyStart + parent.shape.historyBlocks;
    const copy = replyAt(prompt, start);
    const reachable = parent.size + Math.min(weightOf(copy), parent.facts.usage?.output ?? 0);
    if (reachable - Math.max(read, parent.size) < LEAST_FAULT) return undefined;
    const kind = 2 * turn.agent + Number(copy.some((block) => block.kind === 'call'));
    const faithful = this.faithfulReplies.get(kind) ?? 0;
    if (faithful >= FAITHFUL_REPLIES && !fallsShort(read, reachable)) return undefined;
    const changed = changeInReply(this.known.texts.reply(parent), prompt, start);
    this.faithfulReplies.set(kind, changed ? 0 : faithful + 1);
    return changed;
  }
}

/** The least loss that counts. The first requests of conversations are meant to differ, so theirs is higher. */
function leastLoss({ continues }: Link): number {
  return continues ? LEAST_LOSS : LEAST_FAULT;
}

/** A conversation on another model, after a day, or in a run of other code has nothing to read. */
function startsCold({ turn, parent, lastSender }: Suspect): boolean {
  if (!turn.isInRunOf(parent)) return !isRerun(turn, parent) || turn.staticHash === parent.staticHash;
  return (turn.since(lastSender) ?? 0) > COLD_START_MS || parent.facts.route.scope !== turn.facts.route.scope;
}

/** A smaller request that the log has before its parent is the earlier one, whatever the clock said. */
function isOutOfOrder(turn: Turn, parent: Turn): boolean {
  const isNear = (turn.since(parent) ?? Infinity) <= REPEATED_HOUR_MS;
  return isNamed(turn) && isNear && turn.id < parent.id && turn.size < parent.size && !turn.facts.rare?.compacted;
}

/** Tells from counts and hashes alone whether the prompts are worth comparing. */
function mayHaveMissed({ turn, parent, model, rules, read }: Suspect, link: Link, prompt: Prompt): boolean {
  if (!model.caches && (rules.neverBecause ?? 'model') === 'model') return false;
  const most = link.continues ? parent.size : Math.min(parent.size, turn.size);
  if (fallsShort(read, most)) return true;
  if (most - read < leastLoss(link)) return false;
  const [was, is] = [parent.shape, turn.shape];
  if (was.staticHash !== is.staticHash || was.scope !== is.scope || prompt.parts.trailing?.length) return true;
  const stalls = model.usesBreakpoints && is.breakpointDepth <= was.breakpointDepth;
  return link.continues && (turn.diverges || stalls || parent.facts.route !== turn.facts.route);
}

function judgePrompts(miss: PromptMiss): Verdict | undefined {
  const { turn, rules, model, read, ideal, undisturbed } = miss;
  if (undisturbed < rules.minimum) return tooShort(miss);
  if (!miss.matters(read)) return undefined;
  if (!model.caches) {
    const variant = rules.neverBecause === 'request' ? 'turned-off' : 'endpoint';
    return verdictOf(miss, [{ cause: 'never-cached', ceiling: 0, evidence: { variant, count: ideal } }]);
  }
  const isLarge = (ceiling: number) => fallsShort(ceiling, undisturbed);
  const obstacles = isLarge(read) ? obstaclesInPrompts(miss, isLarge) : slightObstacles(miss);
  // A trim can disturb much, and yet lose little of what it keeps.
  const isMinor = !fallsShort(read, Math.min(undisturbed, turn.size)) || ideal - read < LEAST_FAULT;
  if (isMinor && obstacles[0]?.path === undefined && ideal < rules.minimum) return undefined;
  for (const obstacle of obstacles) if (isMinor) obstacle.minor ??= isLarge(read) ? 'small' : 'slight';
  return verdictOf(miss, obstacles);
}

/** A prompt that repeats but is under the model's minimum. Very short ones, and unmarked ones, are not worth a note. */
function tooShort(miss: PromptMiss): Verdict | undefined {
  const { turn, prompt, rules, model, read, ideal } = miss;
  const wantsCache = model.needsBreakpoint
    ? prompt.lastBreakpoint > 0 && !prompt.parts.approximate && ideal >= LEAST_FAULT
    : ideal >= 2 * LEAST_FAULT && (model.usesBreakpoints || !rules.assumptions.includes('family'));
  if (!wantsCache || !model.caches || read > 0 || turn.pass?.cacheWrite) return undefined;
  const evidence = { count: ideal, limit: rules.minimum };
  return verdictOf(miss, [{ cause: 'below-minimum', noteReason: 'unavoidable', ceiling: 0, evidence }]);
}

/** Between two runs of the same code, only a static prefix that differs is a miss. The second run may start cold. */
function betweenRuns(verdict: Verdict | undefined, { turn, parent, rules }: Suspect): Verdict | undefined {
  const [first] = verdict?.obstacles ?? [];
  if (!verdict || !first || first.minor || first.noteReason || first.path === undefined) return undefined;
  first.evidence.variant = 'between-runs';
  if (isAlive({ user: parent, lifetimeMs: parent.lifetimeMs }, turn, rules)) return { ...verdict, obstacles: [first] };
  // After a pause the difference has cost nothing yet, and a date is expected to move on.
  return first.cause === 'volatile-time' ? undefined : { ...verdict, ideal: verdict.read, obstacles: [first] };
}

/** A request that should have read, where the response does not say whether it did. */
function hiddenCounts(suspect: Suspect): Verdict | undefined {
  const { turn, read } = suspect;
  if (!turn.pass?.readUnreported || !fallsShort(0, read)) return undefined;
  const obstacle = doubt({ cause: 'cache-ignored', ceiling: 0, evidence: { variant: 'unreported' } }, 'counts');
  return verdictOf(Object.assign(suspect, { ideal: read, read: 0 }), [obstacle]);
}

function verdictOf(
  { turn, rules, read, predicted, ideal }: Suspect & { ideal: number },
  obstacles: Obstacle[],
): Verdict | undefined {
  const [first] = obstacles;
  if (!first) return undefined;
  // All of a summarised history has to be cached anew.
  const most = first.cause === 'compaction' ? turn.size : ideal;
  if (most <= read) return undefined;
  const providerReason = turn.facts.rare?.missReason ?? turn.facts.rare?.droppedInput;
  if (providerReason) first.evidence.providerReason = providerReason;
  const { route } = turn.facts;
  if (rules.selfHosted) first.evidence.server = route.server ?? route.endpoint.server ?? 'other';
  for (const obstacle of obstacles)
    for (const rule of rules.assumptions) if (restsOn(obstacle, rule, predicted)) assume(obstacle, rule);
  return { ideal: most, read, predicted, obstacles: obstacles.slice() as Verdict['obstacles'] };
}

/** Whether an obstacle would be another, or none, if this assumed rule were wrong. An expiry names its own guess. */
function restsOn({ cause, evidence }: Obstacle, rule: Rules['assumptions'][number], predicted: boolean): boolean {
  if (rule === 'family') return predicted || traits[cause].about === 'layout' || evidence.name !== undefined;
  if (rule === 'minimum') return cause === 'below-minimum';
  return (
    predicted &&
    traits[cause].about === 'text' &&
    (rule === 'step' || (rule === 'order' && evidence.tier !== 'messages'))
  );
}
