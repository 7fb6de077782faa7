import { FactsList } from '../analysis/facts-list';
import type { FailedCall } from '../analysis/ledger/ledger';
import type { Timeline } from '../analysis/timeline';
import { Turn } from '../analysis/turn';
import type { JsonObject } from '../common/json';
import { OriginList } from '../formats/origin-list';
import type { LoggedCall, Origin } from '../formats/types';
import type { LogFile } from '../log/types';
import { mergeFacts } from '../providers/merge-facts';
import { type Facts, factsOf } from '../providers/facts';
import { outcomeOf } from '../providers/response';
import type { Routes } from '../providers/route';
import type { PromptStore } from './prompt-store';
import { SameCalls } from './same-calls';
import { ZeroReads } from './zero-reads';

/** Makes one turn of all that the logs say about a call, and knows where in the logs each turn is. */
export class TurnIndex {
  /** By id. */
  readonly turns: Turn[] = [];
  /** The model calls that got an error or no answer. */
  readonly failures: FailedCall[] = [];
  private readonly origins = new OriginList();
  private readonly facts = new FactsList();
  private readonly sameCalls = new SameCalls(this.turns, this.origins);
  private readonly lastOrder = new Map<LogFile, number>();
  private readonly zeroReads = new ZeroReads();
  private latestOrder = 0;

  constructor(
    private readonly timeline: Timeline,
    private readonly prompts: PromptStore,
    private readonly routes: Routes,
  ) {}

  add(call: LoggedCall, origin: Origin): void {
    const { prompts, sameCalls } = this;
    const body = call.request ?? call.outline ?? call.loadRequest?.();
    const read = factsOf(call, body, this.routes);
    const key = sameCalls.keyOf(call);
    let known = sameCalls.withKey(key);
    if (!read) return this.addFailure(call, body, origin, known);

    const { facts, responseId } = read;
    const responseKey = sameCalls.responseKeyOf(facts, responseId);
    known ??= sameCalls.inOtherFormat(responseKey, facts, origin);
    const turn = known ?? this.create(origin, facts);
    sameCalls.set(key, turn);
    sameCalls.set(responseKey, turn);
    if (known) this.addTo(known, call, origin, facts, body);
    else if (body) prompts.addRequest(turn, call, body);

    const mayBeContinued = body ? !('messages' in body) || 'thread' in body : turn.hasPrompt;
    if (responseId && mayBeContinued) prompts.addResponseId(turn, responseId);
    for (const earlier of this.zeroReads.settle(turn)) this.timeline.update(earlier);
  }

  withdraw(key: string): void {
    const hash = this.sameCalls.keyOf({ key });
    const turn = this.sameCalls.withKey(hash);
    this.sameCalls.set(hash, undefined);
    if (turn) this.timeline.remove(turn);
  }

  /** All that is known has been added. */
  settle(): void {
    for (const turn of this.zeroReads.review(this.turns)) this.timeline.update(turn);
  }

  /** The turn's first record. */
  originOf(turn: Turn): Origin {
    return this.origins.get(turn.id);
  }

  /** Names an analysed turn in a way that holds after a reload and after late lines, which its id and index do not. */
  keyOf(turn: Turn): string {
    const { turns } = this.timeline;
    const moment = this.momentOf(turn);
    let earlier = 0;
    for (let i = turn.index - 1; turns[i]?.order === turn.order; i--) {
      if (this.momentOf(turns[i] as Turn) === moment) earlier++;
      // The turns of one line are side by side.
      else if (turn.facts.time === undefined) break;
    }
    return `${moment}#${earlier}`;
  }

  turnWithKey(key: string): Turn | undefined {
    const [, moment = '', earlier] = /^(.*)#(\d+)$/s.exec(key) ?? [];
    const number = Number.parseFloat(moment);
    const mayMatch = (turn: Turn) => (turn.facts.time ?? this.originOf(turn).line) === number;
    return this.timeline.turns.filter((turn) => mayMatch(turn) && this.momentOf(turn) === moment)[Number(earlier)];
  }

  /** The turn's time and run or, if it has no time, its line and file. */
  private momentOf(turn: Turn): string {
    const { time, run } = turn.facts;
    if (time !== undefined) return `${time}@${run?.id ?? ''}`;
    const { file, line } = this.originOf(turn);
    return `${line}@${file.path}`;
  }

  /** A call without a time comes right after the one before it in its file. */
  private orderOf(time: number | undefined, { file }: Origin): number {
    const order = time ?? this.lastOrder.get(file) ?? this.latestOrder;
    this.lastOrder.set(file, order);
    this.latestOrder = Math.max(this.latestOrder, order);
    return order;
  }

  private create(origin: Origin, facts: Facts): Turn {
    const turn = new Turn(this.turns.length, this.facts);
    this.facts.set(turn.id, facts, this.orderOf(facts.time, origin));
    this.turns.push(turn);
    this.origins.set(turn.id, origin);
    this.timeline.add(turn);
    return turn;
  }

  /** For a call that is no turn. It may be the error that answers a request which was logged by itself. */
  private addFailure(call: LoggedCall, body: JsonObject | undefined, origin: Origin, known: Turn | undefined): void {
    if (known && (known.facts.usage || (call.response === undefined && call.status === undefined))) return;
    if (known) this.timeline.remove(known);
    // Without its answer, a model call has the facts of its request. Other calls, such as token counts, have none.
    const unanswered = { ...call, status: undefined, response: undefined, outcome: undefined };
    const hasFailed = (call.status ?? 200) >= 400 || (call.outcome ?? outcomeOf(call.response)).failed;
    const facts = known?.facts ?? (hasFailed ? factsOf(unanswered, body, this.routes)?.facts : undefined);
    if (!facts) return;
    this.failures.push({ order: known?.order ?? this.orderOf(facts.time, origin), route: facts.route });
    this.timeline.touch(this.timeline.turns.length);
  }

  /** Takes a further record of a known call. */
  private addTo(turn: Turn, call: LoggedCall, origin: Origin, facts: Facts, body: JsonObject | undefined): void {
    const { prompts } = this;
    const { file } = this.originOf(turn);
    // A document that is written again as it grows has its old calls in new places.
    const hasMoved = file.edition === undefined && file.originalKey === origin.file.originalKey && file !== origin.file;
    if (hasMoved) this.origins.set(turn.id, origin);
    const isBetter = body !== undefined && prompts.isBetter(call, turn);
    this.merge(turn, call, origin, facts, isBetter);
    if (body && (isBetter || hasMoved)) prompts.addRequest(turn, call, body, origin);
  }

  private merge(turn: Turn, call: LoggedCall, origin: Origin, later: Facts, addsPrompt: boolean): void {
    const { facts } = turn;
    const merged =
      origin.format === this.originOf(turn).format
        ? mergeFacts(facts, later, addsPrompt, this.routes)
        : addsPrompt
          ? this.bestOf(later, facts)
          : this.bestOf(facts, later);
    if (!merged) return;
    if ((!facts.usage || addsPrompt) && call.response !== undefined) this.prompts.addResponse(turn, origin);
    turn.facts = merged;
    this.prompts.forget(turn);
    this.timeline.update(turn);
  }

  /** What two kinds of log say of one call. The one with the better prompt leads, and the other fills in. */
  private bestOf(leading: Facts, other: Facts): Facts {
    const merged = mergeFacts(leading, other, false, this.routes) ?? leading;
    // A time with a duration is the call's start, where one without may be its end.
    const { time, durationMs } = leading.durationMs === undefined && other.durationMs !== undefined ? other : merged;
    const conversation = leading.conversation ?? other.conversation;
    const rare = (leading.rare ?? other.rare) && { ...merged.rare, ...other.rare, ...leading.rare };
    return { ...merged, time, durationMs, conversation, run: leading.run ?? other.run, rare };
  }
}
