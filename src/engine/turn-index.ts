import type { Timeline } from '../analysis/timeline';
import { Turn } from '../analysis/turn';
import { hashText } from '../common/hash';
import { HashTable } from '../common/hash-table';
import type { JsonObject } from '../common/json';
import type { Origin } from '../formats/types';
import type { LogFile } from '../log/types';
import type { Call } from '../providers/call';
import { mergeFacts } from '../providers/merge-facts';
import { type Facts, factsOf } from '../providers/request';
import { Routes } from '../providers/route';
import type { PromptStore } from './prompt-store';
import { ZeroReads } from './zero-reads';

/** Makes one turn of all that the logs say about a call, and knows where in the logs each turn is. */
export class TurnIndex {
  /** By id. */
  readonly turns: Turn[] = [];
  private readonly origins: Origin[] = [];
  private readonly routes = new Routes();
  /** The ids of turns, by the hash of their calls' keys. */
  private readonly byKey = new HashTable();
  private readonly lastOrder = new Map<LogFile, number>();
  private readonly zeroReads = new ZeroReads();
  private latestOrder = 0;

  constructor(
    private readonly timeline: Timeline,
    private readonly prompts: PromptStore,
  ) {}

  add(call: Call, origin: Origin): void {
    const { prompts } = this;
    const body = call.request ?? call.outline ?? call.loadRequest?.();
    const read = factsOf(call, body, this.routes);
    const key = call.key === undefined ? undefined : hashText(call.key);
    const id = key === undefined ? -1 : this.byKey.get(key);
    const known = id < 0 ? undefined : this.turns[id];
    if (!read) {
      // A request that was logged by itself has now been answered with an error.
      if (known && !known.facts.usage && (call.response !== undefined || call.status !== undefined))
        this.timeline.remove(known);
      return;
    }
    const { facts, responseId } = read;
    const turn = known ?? this.create(key, origin, facts);
    // This body is the one to use if the first cannot be built.
    if (body && known) prompts.tryBuilding(known);
    if (known) this.merge(known, call, origin, facts, body);
    if (body && !turn.hasPrompt) prompts.addRequest(turn, call, body, known && origin);
    const mayBeContinued = body ? !('messages' in body) || 'thread' in body : turn.hasPrompt;
    if (responseId && mayBeContinued) prompts.addResponseId(turn, responseId);
    for (const earlier of this.zeroReads.settle(turn)) this.timeline.update(earlier);
  }

  withdraw(key: string): void {
    const turn = this.turns[this.byKey.set(hashText(key), -1)];
    if (turn) this.timeline.remove(turn);
  }

  /** All that is known has been added. */
  settle(): void {
    for (const turn of this.zeroReads.review(this.turns)) this.timeline.update(turn);
  }

  /** The turn's first record. */
  originOf(turn: Turn): Origin {
    return this.origins[turn.id] as Origin;
  }

  /** Names an analysed turn in a way that holds after a reload and after late lines, which its id and index do not. */
  keyOf(turn: Turn): string {
    const moment = this.momentOf(turn);
    const { turns } = this.timeline;
    let earlier = 0;
    for (let i = turn.index - 1; turns[i]?.order === turn.order; i--)
      if (this.momentOf(turns[i] as Turn) === moment) earlier++;
    return `${moment}#${earlier}`;
  }

  turnWithKey(key: string): Turn | undefined {
    const [, moment, earlier] = /^(.*)#(\d+)$/s.exec(key) ?? [];
    const time = Number(moment);
    const matches = (turn: Turn) => (turn.facts.time ?? this.momentOf(turn)) === (Number.isNaN(time) ? moment : time);
    return this.timeline.turns.filter(matches)[Number(earlier)];
  }

  /** The turn's time or, if it has none, its line. */
  private momentOf(turn: Turn): string {
    if (turn.facts.time !== undefined) return String(turn.facts.time);
    const { file, line } = this.originOf(turn);
    return `${file.path}:${line}`;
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

  /** A later line about the same call fills in what was missing. */
  private merge(turn: Turn, call: Call, origin: Origin, later: Facts, body: JsonObject | undefined): void {
    const merged = mergeFacts(turn.facts, later, body !== undefined && !turn.hasPrompt, this.routes);
    if (!merged) return;
    if (!turn.facts.usage && call.response !== undefined) this.prompts.addResponse(turn, origin);
    turn.facts = merged;
    turn.order = merged.time ?? turn.order;
    this.prompts.forget(turn);
    this.timeline.update(turn);
  }
}
