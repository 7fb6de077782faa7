import { Timeline } from '../analysis/timeline';
import { type Texts, Turn } from '../analysis/turn';
import { hashText } from '../common/hash';
import { HashTable } from '../common/hash-table';
import type { JsonObject } from '../common/json';
import type { Origin } from '../formats/types';
import type { LogFile } from '../log/types';
import type { Block } from '../providers/block';
import type { Call } from '../providers/call';
import type { Prompt } from '../providers/prompt';
import { continuesId, readPrompt } from '../providers/read-prompt';
import { type Facts, factsOf } from '../providers/request';
import { replyOf } from '../providers/response';
import { type Route, Routes } from '../providers/route';
import { RecentPrompts } from './recent-prompts';
import { ZeroReads } from './zero-reads';

/** New turns are analysed in small batches, while their text is still young garbage. */
const BATCH = 16;

/** Where a turn's text is. Most turns need only `origins`; these are for the rest. */
interface Elsewhere {
  request?: Origin;
  response?: Origin;
  /** What it takes to read a prompt that is built from other lines or files. */
  built?: Pick<Call, 'loadRequest' | 'url' | 'headers' | 'approximate'>;
  /** It has yet to be seen whether it can be built. */
  untried?: boolean;
  /** The id of the stored response that it adds to, and the turn that has that id. */
  continuesId?: string;
  stored?: Turn;
}

/** Keeps the turns and where they are in the logs, and reads their text again when it is needed. */
export class Store implements Texts {
  readonly timeline = new Timeline(this);
  /** By id. */
  readonly turns: Turn[] = [];
  readonly origins: Origin[] = [];
  hasPrompts = false;

  private readonly elsewhere = new Map<Turn, Elsewhere>();
  private readonly routes = new Routes();
  /** Ids, by the hash of their calls' keys. */
  private readonly byKey = new HashTable();
  private readonly byResponseId = new Map<string, Turn>();
  private readonly lastOrder = new WeakMap<LogFile, number>();
  /** The calls that have not been analysed yet. */
  private fresh = new Map<Turn, Call>();
  /** A healthy turn never needs its parent's prompt, and one line gives it again, so few are kept. */
  private readonly prompts = new RecentPrompts({ prompts: 64, tokens: 2e6 });
  /** One that adds to a stored response would take the whole chain to build again. */
  private readonly chained = new RecentPrompts({ prompts: 4096, tokens: 20e6 });
  private readonly zeroReads = new ZeroReads();
  private latestOrder = 0;
  private nextBatch = BATCH;

  add(call: Call, origin: Origin): void {
    const body = call.request ?? call.outline ?? call.loadRequest?.();
    const read = factsOf(call, body, this.routes);
    const key = call.key === undefined ? undefined : hashText(call.key);
    const id = key === undefined ? -1 : this.byKey.get(key);
    const known = id < 0 ? undefined : this.turns[id];
    if (!read) {
      // A request that was logged by itself, and has now been answered with an error.
      if (known && !known.facts.usage && (call.response !== undefined || call.status !== undefined))
        this.timeline.remove(known);
      return;
    }
    const { facts, responseId } = read;
    const turn = known ?? this.create(key, origin, facts);
    // This body is the one to use if the first cannot be built.
    if (body && known && this.elsewhere.get(known)?.untried) this.requestOf(known);
    if (known) this.merge(known, call, origin, facts, body);
    if (body && !turn.hasPrompt) this.keepPrompt(turn, call, body);
    const mayBeContinued = body ? !('messages' in body) || 'thread' in body : turn.hasPrompt;
    if (responseId && mayBeContinued) this.byResponseId.set(responseId, turn);
    for (const earlier of this.zeroReads.settle(turn)) this.timeline.update(earlier);
    if (this.fresh.size >= this.nextBatch) this.analyse(false);
  }

  withdraw(key: string): void {
    const turn = this.turns[this.byKey.set(hashText(key), -1)];
    if (turn) this.timeline.remove(turn);
  }

  /**
   * Brings the analysis up to date, as far as it gets in `ms`. Starting over waits for `settled`, when all that is known
   * has been read.
   */
  analyse(settled: boolean, ms = Infinity): void {
    if (settled) for (const turn of this.zeroReads.review(this.turns)) this.timeline.update(turn);
    const isNow = settled || !this.timeline.isFarBehind;
    if (isNow) this.timeline.catchUp(settled, ms);
    // A cleared map would keep its calls alive until a full collection.
    if (this.fresh.size > 0)
      this.fresh = new Map(isNow ? [...this.fresh].filter(([turn]) => turn.index < 0 && !turn.withdrawn) : []);
    this.nextBatch = this.fresh.size + BATCH;
  }

  private create(key: number | undefined, origin: Origin, facts: Facts): Turn {
    const order = facts.time ?? this.lastOrder.get(origin.file) ?? this.latestOrder;
    this.lastOrder.set(origin.file, order);
    this.latestOrder = Math.max(this.latestOrder, order);
    const turn = new Turn(this.turns.length, facts, order, false);
    this.turns.push(turn);
    this.origins.push(origin);
    if (key !== undefined) this.byKey.set(key, turn.id);
    this.timeline.add(turn);
    return turn;
  }

  private keepPrompt(turn: Turn, call: Call, body: JsonObject): void {
    const { request, loadRequest, url, headers, approximate } = call;
    const untried = body === call.outline;
    turn.hasPrompt = true;
    this.hasPrompts ||= !untried;
    // An outline may wait for all logs to be read, and nothing in its call is of use then.
    this.fresh.set(turn, request ? call : untried ? {} : { ...call, request: body });
    if (!request) this.note(turn, { built: { loadRequest, url, headers, approximate }, untried });
    const id = continuesId(body);
    if (id === undefined) return;
    this.note(turn, { continuesId: id, stored: this.byResponseId.get(id) });
    // A stored conversation keeps its id, which then stands for its newest turn.
    if ('conversation' in body) this.byResponseId.set(id, turn);
  }

  private note(turn: Turn, more: Elsewhere): void {
    this.elsewhere.set(turn, Object.assign(this.elsewhere.get(turn) ?? {}, more));
  }

  /** A later line about the same call fills in what was missing, and the fullest usage wins. */
  private merge(turn: Turn, call: Call, origin: Origin, later: Facts, body: JsonObject | undefined): void {
    const { facts } = turn;
    const count = ({ usage }: Facts) => (usage ? usage.input + usage.output + 1 : 0);
    const fuller = count(later) > count(facts);
    const addsPrompt = body !== undefined && !turn.hasPrompt;
    const addsTime = facts.time === undefined && later.time !== undefined;
    if (!fuller && !addsPrompt && !addsTime && !(later.rare?.missReason && !facts.rare?.missReason)) return;

    if (addsPrompt) this.note(turn, { request: origin });
    if (!facts.usage && call.response !== undefined) this.note(turn, { response: origin });
    turn.facts = {
      route: addsPrompt ? this.answeredRoute(later, facts) : this.answeredRoute(facts, later),
      usage: fuller ? later.usage : facts.usage,
      time: facts.time ?? later.time,
      durationMs: facts.durationMs ?? later.durationMs,
      conversation: facts.conversation ?? later.conversation,
      run: facts.run ?? later.run,
      // A fork's copy of a call tells of the fork, so the first line keeps its say on where the call belongs.
      rare: later.rare
        ? { ...later.rare, side: undefined, compacted: undefined, changedSetting: undefined, ...facts.rare }
        : facts.rare,
    };
    turn.order = turn.facts.time ?? turn.order;
    this.release(turn);
    this.timeline.update(turn);
  }

  /** The request tells the endpoint, and the response which model answered. */
  private answeredRoute({ route, usage }: Facts, answer: Facts): Route {
    if (!route.model) return answer.route;
    if (usage || !answer.usage || !answer.route.model) return route;
    return this.routes.get(route.asked, route.host, route.family, answer.route.model, answer.route.upstream);
  }

  stored(turn: Turn): Turn | undefined {
    const found = this.elsewhere.get(turn);
    if (found?.continuesId === undefined) return undefined;
    // The response that it names may stand later in the log.
    const stored = found.stored ?? this.byResponseId.get(found.continuesId);
    return stored && (stored.order - turn.order || stored.id - turn.id) < 0 && stored.hasPrompt ? stored : undefined;
  }

  prompt(turn: Turn): Prompt | undefined {
    if (!turn.hasPrompt) return undefined;
    // A chain of stored responses can be too long to recurse through.
    const chain: Turn[] = [];
    let prompt: Prompt | undefined;
    let earlier: Turn | undefined = turn;
    for (
      ;
      earlier && !(prompt = this.prompts.get(earlier) ?? this.chained.get(earlier));
      earlier = this.stored(earlier)
    )
      chain.push(earlier);
    for (const next of chain.reverse()) {
      const call = this.requestOf(next);
      const stored = prompt && earlier && { prompt, reply: this.reply(earlier) };
      prompt = call?.request && readPrompt(call.request, call, next.facts.route, stored, this.prompts.sharing);
      earlier = next;
    }
    if (prompt && chain.length > 0) (this.stored(turn) ? this.chained : this.prompts).set(turn, prompt);
    return prompt;
  }

  private requestOf(turn: Turn): Call | undefined {
    const fresh = this.fresh.get(turn);
    if (fresh?.request) return fresh;
    const found = this.elsewhere.get(turn);
    if (!found?.built) return (found?.request ?? this.origins[turn.id])?.recall();
    const request = found.built.loadRequest?.();
    if (found.untried) turn.hasPrompt = request !== undefined;
    found.untried = false;
    this.hasPrompts ||= turn.hasPrompt;
    const { url, headers, approximate } = found.built;
    return { url, headers, approximate, request };
  }

  reply(turn: Turn): Block[] {
    const { response = this.origins[turn.id] } = this.elsewhere.get(turn) ?? {};
    return replyOf(this.fresh.get(turn)?.response ?? response?.recall()?.response);
  }

  release(turn: Turn): void {
    this.prompts.delete(turn);
    this.chained.delete(turn);
  }
}
