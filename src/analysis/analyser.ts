import { hashText } from '../common/hash';
import { lazily } from '../common/lazily';
import type { Prompt } from '../providers/prompt';
import { Cache, isAlive, lifetimeOf } from './cache/cache';
import { estimateSize, expectedRead, isMocked, Reruns } from './cache/predict';
import type { Scale } from './cache/scale';
import { droppedThinkingAt } from './causes/content';
import { judge } from './causes/judge';
import { replayedDifferently } from './causes/reply';
import { judgeByUsage, leftInCache } from './causes/usage-only';
import { isOtherAgent } from './compare/overlap';
import { Pair } from './compare/pair';
import { parentBySize } from './lineage/by-size';
import { KnownTurns } from './lineage/known-turns';
import { findParent, type Link, remember } from './lineage/lineage';
import { Kind, Memory } from './memory';
import { fallsShort, type Texts, type Turn } from './turn';

/** The state to go back to, to analyse again from a turn on. */
export interface Checkpoint {
  changes: number;
  entries: number;
  conversations: number;
  agents: number;
}

/** Analyses turns one at a time, in time order. */
export class Analyser {
  readonly cache: Cache;
  private readonly memory = new Memory();
  private readonly known: KnownTurns;
  private readonly reruns: Reruns;
  private conversations = 0;
  private agents = 0;

  constructor(
    turns: readonly Turn[],
    private readonly texts: Texts,
  ) {
    this.reruns = new Reruns(this.memory, turns);
    this.cache = new Cache(this.memory, (conversation) => this.known.tipOf(conversation));
    this.known = new KnownTurns(this.memory, turns, texts);
  }

  checkpoint(): Checkpoint {
    const { conversations, agents } = this;
    return { changes: this.memory.changes, entries: this.cache.entries.length, conversations, agents };
  }

  canRestore(checkpoint: Checkpoint): boolean {
    return this.memory.canUndoTo(checkpoint.changes);
  }

  restore(checkpoint: Checkpoint): void {
    this.memory.undoTo(checkpoint.changes);
    this.cache.entries.length = checkpoint.entries;
    this.conversations = checkpoint.conversations;
    this.agents = checkpoint.agents;
  }

  analyse(turn: Turn): void {
    turn.reset();
    const prompt = turn.hasPrompt ? this.texts.prompt(turn) : undefined;
    if (prompt && !(prompt.parts.partial && !this.texts.stored(turn))) this.withPrompt(turn, prompt);
    else this.withUsage(turn, prompt);
    this.known.advance(turn);

    const usage = turn.pass;
    const { scope } = turn.facts.route;
    const { hasCached, misses } = this.routeRecord(turn);
    if (hasCached) return;
    if (usage && usage.cacheRead + usage.cacheWrite > 0) this.memory.set(Kind.routeHasCached, scope, 1);
    else if (turn.verdict) this.memory.set(Kind.routeMisses, scope, misses + 1);
  }

  private routeRecord({ facts: { route } }: Turn): { hasCached: boolean; misses: number } {
    const hasCached = this.memory.get(Kind.routeHasCached, route.scope) > 0;
    return { hasCached, misses: hasCached ? 0 : Math.max(0, this.memory.get(Kind.routeMisses, route.scope)) };
  }

  private place(turn: Turn, parent: Turn | undefined, continues: boolean, agent = parent?.agent): void {
    turn.parent = parent;
    turn.continues = continues;
    turn.conversation = parent && continues ? parent.conversation : this.conversations++;
    turn.agent = agent ?? this.agents++;
  }

  private withPrompt(turn: Turn, prompt: Prompt): void {
    const { cache, texts } = this;
    describePrompt(turn, prompt);
    turn.mocked = isMocked(turn, prompt);
    const link = findParent(this.known, turn, prompt);
    const pair = lazily(() => {
      const earlier = link && texts.prompt(link.parent);
      return link && earlier && new Pair(earlier, prompt, link);
    });
    const parent = link?.parent;
    const staticChanged = parent !== undefined && parent.staticHash !== turn.staticHash;
    const earlier = link?.continues && staticChanged ? pair()?.earlier : undefined;
    turn.borrows = earlier !== undefined && isOtherAgent(earlier, prompt);
    if (turn.borrows) this.place(turn, parent, false, this.agentOf(turn));
    else this.place(turn, parent, link?.continues ?? false);
    turn.diverges =
      link !== undefined && !link.intact && (link.continues ? (pair()?.changes.length ?? 0) > 0 : staticChanged);

    const parentEnd = prompt.historyStart + (parent?.historyBlocks ?? 0);
    const hit = cache.hit(turn, prompt, link?.continues ? droppedThinkingAt(prompt, parentEnd) : undefined);
    turn.size = turn.pass?.input ?? estimateSize(prompt, hit, parent);
    const scale = cache.scale(turn, prompt, hit);
    turn.staticSize = scale.at(prompt.historyStart);
    turn.expectedRead = Math.max(expectedRead(turn, prompt, hit, link, pair), this.reruns.expectedRead(turn, prompt));
    this.reruns.observe(turn, prompt, hit);
    if (link) this.judge(turn, prompt, scale, link, pair);

    cache.record(turn, prompt, scale, hit);
    remember(this.known, turn, prompt);
    if (parent && turn.continues) texts.release(parent);
  }

  /** A side call that borrows a history belongs with the earlier side calls of its kind. */
  private agentOf(turn: Turn): number {
    return this.known.get(Kind.staticPart, turn.staticHash)?.agent ?? this.agents++;
  }

  private judge(turn: Turn, prompt: Prompt, scale: Scale, link: Link, pairOf: () => Pair | undefined): void {
    const { cache, texts } = this;
    const { parent } = link;
    const usage = turn.pass;
    const route = this.routeRecord(turn);
    const predicted = !usage || usage.readUnreported === true;
    const read = predicted ? (turn.expectedRead ?? 0) : usage.cacheRead;
    if (fallsShort(read, link.continues ? parent.size : Math.min(parent.size, turn.size))) {
      const pair = pairOf();
      if (pair) turn.verdict = judge({ turn, parent, prompt, pair, scale, cache, texts, read, route, predicted });
      else if (link.continues) turn.verdict = judgeByUsage(turn, parent, route.hasCached);
    }
    if (turn.verdict) return;
    if (!predicted && link.continues && link.intact)
      turn.verdict = replayedDifferently(turn, parent, prompt, scale, read, texts);
    else if (usage && predicted && fallsShort(0, read)) {
      const obstacle = {
        cause: 'cache-ignored',
        severity: 'note',
        ceiling: 0,
        evidence: { variant: 'unreported', doubtful: true },
      } as const;
      turn.verdict = { ideal: read, read: 0, predicted, obstacles: [obstacle] };
    }
  }

  /** For a turn whose prompt is not in the log, or begins with something that is not. */
  private withUsage(turn: Turn, prompt: Prompt | undefined): void {
    const { known, memory } = this;
    const { conversation, route, rare } = turn.facts;
    turn.size = turn.pass?.input ?? 0;

    const parent =
      conversation !== undefined ? known.tipOf(conversation) : prompt ? undefined : parentBySize(known, turn);

    // Without text, agents can be told apart only by their model and by what the log says of them.
    const kind = rare?.side ? Kind.sideAgent : Kind.mainAgent;
    let agent = parent?.agent ?? memory.get(kind, route.scope);
    if (agent < 0) memory.set(kind, route.scope, (agent = this.agents++));
    this.place(turn, parent, parent !== undefined, agent);
    turn.lifetimeMs = turn.pass?.cacheWrite || !parent ? lifetimeOf(undefined, turn, route.rules) : parent.lifetimeMs;
    if (prompt) describePrompt(turn, prompt);

    const resource = prompt?.parts.resource;
    if (resource !== undefined) turn.expectedRead = known.set(Kind.resource, hashText(resource), turn)?.pass?.cacheRead;
    else if (parent) {
      const alive =
        parent.facts.route.scope === route.scope &&
        isAlive({ user: parent, lifetimeMs: parent.lifetimeMs }, turn, route.rules);
      turn.expectedRead = alive ? leftInCache(parent) : 0;
      turn.verdict = judgeByUsage(turn, parent, this.routeRecord(turn).hasCached);
    }
  }
}

function describePrompt(turn: Turn, prompt: Prompt): void {
  turn.historyBlocks = prompt.length - prompt.historyStart;
  turn.weight = Math.round(prompt.weightAt(prompt.length));
  turn.staticWeight = Math.round(prompt.weightAt(prompt.historyStart));
  turn.staticHash = prompt.staticHash;
  turn.scope = prompt.scope;
  turn.lifetimeMs = lifetimeOf(prompt.breakpoints.at(-1), turn, prompt.rules);
}
