import { hashText } from '../common/hash';
import { lazily } from '../common/lazily';
import { isReply } from '../providers/block';
import type { Prompt } from '../providers/prompt';
import { Cache, isAlive, leftInCache } from './cache/cache';
import { type Entry, lifetimeOf } from './cache/entry';
import { cacheModelOf } from './cache/models';
import { estimateSize, isMocked, wholeWeight } from './cache/size';
import { droppedThinkingAt } from './cache/thinking';
import { Judge } from './causes/judge';
import { isOtherAgent } from './compare/overlap';
import { Pair } from './compare/pair';
import { parentBySize } from './lineage/by-size';
import { parentByUsage } from './lineage/by-usage';
import { isNamed, KnownTurns } from './lineage/known-turns';
import { findParent, type Link, remember } from './lineage/lineage';
import { Memory } from './memory';
import type { Shape, Texts, Turn } from './turn';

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
  private readonly judge: Judge;
  /** By route: the agent of the turns that have no prompt, for main calls and for side calls. */
  private readonly unseenAgents = { main: this.memory.table(), side: this.memory.table() };
  /** The indexes of the turns that were placed without their prompts, and have been read since. */
  private readonly readLater = this.memory.table();
  /** By route: the index of the newest turn that has both a prompt and usage. */
  private readonly newestBilled = this.memory.table();
  private conversations = 0;
  private agents = 0;

  constructor(
    turns: readonly Turn[],
    private readonly texts: Texts,
  ) {
    this.known = new KnownTurns(this.memory, turns, texts);
    this.cache = new Cache(this.memory, this.known);
    this.judge = new Judge(this.memory, this.known, this.cache);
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
    const { known, texts } = this;
    turn.reset();
    // A call that only stores a prompt for later calls has no read to judge.
    const hasPrompt = turn.hasPrompt && !turn.facts.rare?.createsCache;
    const parent = hasPrompt && !texts.isAtHand(turn) ? parentByUsage(known, turn) : undefined;
    const prompt = hasPrompt && !parent ? texts.prompt(turn) : undefined;
    if (parent) this.withoutReading(turn, parent);
    else if (prompt && (!prompt.parts.partial || texts.stored(turn))) this.withPrompt(turn, prompt);
    else this.withUsage(turn, prompt);
    known.advance(turn);
    this.judge.observe(turn);
  }

  private place(turn: Turn, parent: Turn | undefined, continues: boolean, agent = parent?.agent): void {
    turn.parent = parent;
    turn.conversation = parent && continues ? parent.conversation : this.conversations++;
    turn.agent = agent ?? this.agents++;
  }

  private withPrompt(turn: Turn, prompt: Prompt): void {
    const { cache, known, texts } = this;
    const shape = (turn.shape = shapeOf(prompt));
    shape.mocked = isMocked(turn.pass, prompt);
    turn.lifetimeMs = lifetimeOf(prompt.breakpoints.at(-1)?.lifetime, turn, prompt.rules);
    const link = this.linkOf(turn, prompt);
    const parent = link?.parent;
    const pair = lazily(() => {
      const earlier = link && texts.prompt(link.parent);
      return link && earlier && new Pair(earlier, prompt, link);
    });

    const staticChanged = parent !== undefined && parent.staticHash !== shape.staticHash;
    const earlier = link?.continues && staticChanged ? pair()?.earlier : undefined;
    shape.borrows = earlier !== undefined && isOtherAgent(earlier, prompt);
    // A side call that borrows a history belongs with the earlier side calls of its kind.
    if (shape.borrows)
      this.place(turn, parent, false, known.byStaticPart.get(turn, shape.staticHash)?.agent ?? this.agents++);
    else this.place(turn, parent, link?.continues ?? false);
    if (link && !link.intact) turn.diverges = link.continues ? (pair()?.changes.length ?? 0) > 0 : staticChanged;

    const parentEnd = prompt.historyStart + (parent?.shape.historyBlocks ?? 0);
    const hit = cache.hit(turn, prompt, link?.continues ? droppedThinkingAt(prompt, parentEnd) : undefined);
    this.measure(turn, prompt, hit);
    const scale = cache.scale(turn, prompt, hit);
    shape.staticSize = scale.at(prompt.historyStart);
    turn.expectedRead = cacheModelOf(prompt.rules).predict({ turn, prompt, hit, intact: link?.intact ?? false, pair });
    if (link) turn.verdict = this.judge.withPrompts(turn, link, prompt, scale, pair);

    cache.record(turn, prompt, scale, hit);
    remember(known, turn, prompt);
    if (parent && turn.continues) texts.release(parent);
  }

  /** Gives a turn its size. Without usage, it counts tokens at the rate of a billed turn on its route, of any run. */
  private measure(turn: Turn, prompt: Prompt, hit: Entry | undefined): void {
    const { pass, parent, facts } = turn;
    if (pass) this.newestBilled.set(facts.route.scope, turn.index);
    else if (parent?.pass && parent.facts.route.scope === facts.route.scope) turn.shape.sizedLike = parent;
    else turn.shape.sizedLike = this.known.at(this.newestBilled.get(facts.route.scope));
    turn.size = pass?.input ?? estimateSize(prompt, hit, turn.shape.sizedLike ?? parent);
  }

  /** The true parent may be a turn that was placed without its prompt, which has to be read before it can be found. */
  private linkOf(turn: Turn, prompt: Prompt): Link | undefined {
    const { known } = this;
    this.readIfUnread(this.texts.stored(turn) ?? known.namedBefore(turn), turn);
    const link = findParent(known, turn, prompt);
    const isStale =
      link !== undefined &&
      prompt.ownBlocks.some(isReply) &&
      this.readIfUnread(known.tipOf(link.parent.conversation), turn);
    return isStale ? findParent(known, turn, prompt) : link;
  }

  /** Lets the lineage and the simulator see an earlier turn's prompt. Returns whether that was still to do. */
  private readIfUnread(earlier: Turn | undefined, turn: Turn): boolean {
    if (!earlier?.shape.inherited || earlier.index < 0 || earlier.index >= turn.index) return false;
    const prompt = this.readLater.set(earlier.index, 1) === undefined ? this.texts.prompt(earlier) : undefined;
    if (!prompt) return false;
    earlier.shape = { ...shapeOf(prompt), inherited: true };
    const scale = this.cache.scale(earlier, prompt, undefined);
    earlier.shape.staticSize = scale.at(prompt.historyStart);
    this.cache.record(earlier, prompt, scale, undefined);
    remember(this.known, earlier, prompt);
    return true;
  }

  /** For a turn whose prompt would be slow to build, and could add nothing to what its usage shows. */
  private withoutReading(turn: Turn, parent: Turn): void {
    turn.shape = parent.shape.inherited ? parent.shape : { ...parent.shape, borrows: false, inherited: true };
    turn.diverges = turn.facts.rare?.compacted === true;
    this.followByUsage(turn, parent, parent.agent);
  }

  /** For a turn whose prompt is not in the log, or begins with something that is not. */
  private withUsage(turn: Turn, prompt: Prompt | undefined): void {
    const { known } = this;
    const { route, rare } = turn.facts;
    turn.size = turn.pass?.input ?? 0;
    if (prompt) turn.shape = shapeOf(prompt);
    const mayGuess = !prompt && !isNamed(turn) && !rare?.createsCache;
    const parent = known.namedBefore(turn) ?? (mayGuess ? parentBySize(known, turn) : undefined);

    // Without text, agents can be told apart only by their model and by what the log says of them.
    const agents = rare?.side ? this.unseenAgents.side : this.unseenAgents.main;
    let agent = parent?.agent ?? agents.get(route.scope);
    if (agent === undefined) agents.set(route.scope, (agent = this.agents++));

    const resource = prompt?.parts.resource;
    if (parent && resource === undefined && !rare?.createsCache) return this.followByUsage(turn, parent, agent);
    this.place(turn, parent, parent !== undefined, agent);
    turn.lifetimeMs = lifetimeOf(prompt?.breakpoints.at(-1)?.lifetime, turn, route.rules);
    if (resource !== undefined) turn.expectedRead = known.byResource.set(turn, hashText(resource))?.pass?.cacheRead;
  }

  private followByUsage(turn: Turn, parent: Turn, agent: number): void {
    const { route } = turn.facts;
    this.place(turn, parent, true, agent);
    turn.size = turn.pass?.input ?? 0;
    // A request that writes nothing does not show which lifetime it asks for.
    turn.lifetimeMs = turn.pass?.cacheWrite ? lifetimeOf(undefined, turn, route.rules) : parent.lifetimeMs;
    const entry = { user: parent, lifetimeMs: parent.lifetimeMs };
    const isWarm = parent.facts.route.scope === route.scope && isAlive(entry, turn, route.rules);
    turn.expectedRead = isWarm ? leftInCache(parent) : 0;
    turn.verdict = this.judge.byUsage(turn, parent);
  }
}

function shapeOf(prompt: Prompt): Shape {
  return {
    weight: Math.round(wholeWeight(prompt)),
    historyBlocks: prompt.length - prompt.historyStart,
    breakpointDepth: Math.max(0, prompt.lastBreakpoint - prompt.historyStart),
    staticHash: prompt.staticHash,
    scope: prompt.scope,
    staticSize: 0,
    staticWeight: Math.round(prompt.weightAt(prompt.historyStart)),
    borrows: false,
    mocked: false,
    inherited: false,
    sizedLike: undefined,
  };
}
