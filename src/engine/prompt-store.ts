import { LRUCache } from 'lru-cache';
import type { Texts, Turn } from '../analysis/turn';
import type { JsonObject } from '../common/json';
import type { Execution } from '../common/recorded';
import type { LoggedCall, Origin } from '../formats/types';
import { continuesId } from '../providers/apis';
import type { Block } from '../providers/block';
import type { Call } from '../providers/call';
import type { Prompt } from '../providers/prompt';
import { type Answered, PromptReader, type Stored, storedAfter } from '../providers/read-prompt';
import { replyOf } from '../providers/response';

/** The tokens of the prompts that are kept. No prompt counts for more than a quarter, so large ones can be compared. */
const KEPT_TOKENS = 2e6;

/** Where a turn's text is, if the turn's first record does not have all of it. */
class Elsewhere {
  request: Origin | undefined = undefined;
  response: Origin | undefined = undefined;
  /** What it takes to read a prompt that is built from other lines or files. */
  built: Pick<Call, 'loadRequest' | 'url' | 'headers'> | undefined = undefined;
  approximate: boolean | undefined = undefined;
  /** The prompt is built only when it is needed. Until then it is `untried`, and may prove not to be there. */
  isDeferred = false;
  untried = false;
  onlyAdds: boolean | undefined = undefined;
  /** The id of the stored response that the turn adds to, and the turn that has that id. */
  continuesId: string | undefined = undefined;
  stored: Turn | undefined = undefined;
}

/** A replay answers with the recorded ids, so its ids count only within its own run. */
function responseKey({ facts }: Turn, id: string): string {
  return facts.rare?.replayed ? `${facts.run?.id}\n${id}` : id;
}

/** Gives the text of turns. It keeps a few recent prompts, and reads the others from the logs again. */
export class PromptStore implements Texts {
  hasPrompts = false;

  /** By turn id. */
  private readonly elsewhere: (Elsewhere | undefined)[] = [];
  private readonly byResponseId = new Map<string, Turn>();
  /** The calls that have not been analysed yet. */
  private fresh = new Map<Turn, Call>();
  /** A healthy turn never needs its parent's prompt, and one line gives it again, so few are kept. */
  private readonly prompts = new LRUCache<Turn, Prompt>({
    max: 64,
    maxSize: KEPT_TOKENS,
    sizeCalculation: (prompt) => Math.min(KEPT_TOKENS / 4, 1 + Math.floor(prompt.weightAt(prompt.length))),
  });
  private readonly reader = new PromptReader();
  /** By turn, what the requests that continue its stored response inherit. It holds no history text. */
  private readonly inherited = new Map<Turn, Stored | undefined>();
  /** Ids that a prompt has named before any response had them. */
  private readonly missingIds = new Set<string>();

  constructor(private readonly originOf: (turn: Turn) => Origin) {}

  /** Gives a turn its prompt, in place of any earlier one. `origin` is set if that is not the turn's first record. */
  addRequest(turn: Turn, call: LoggedCall, body: JsonObject, origin?: Origin): void {
    const { request, loadRequest, url, headers, approximate, onlyAdds } = call;
    const isDeferred = body === call.outline;
    turn.hasPrompt = true;
    this.hasPrompts ||= !isDeferred;
    if (!isDeferred) this.fresh.set(turn, request ? call : { ...call, request: body });
    if (origin || approximate || !request) {
      const found = this.noteOf(turn);
      found.request = origin;
      found.built = request ? undefined : { loadRequest, url, headers };
      found.approximate = approximate;
      found.isDeferred = found.untried = isDeferred;
      found.onlyAdds = onlyAdds;
    }
    const id = continuesId(body);
    if (id === undefined || this.elsewhere[turn.id]?.continuesId === id) return;
    Object.assign(this.noteOf(turn), { continuesId: id, stored: this.byResponseId.get(responseKey(turn, id)) });
    // A stored conversation keeps its id, which then stands for its newest turn.
    if ('conversation' in body) this.addResponseId(turn, id);
  }

  /** Whether a call's prompt is to be used in place of the turn's. The wire's is best, then a rebuilt one, then a summary. */
  isBetter(call: Call, turn: Turn): boolean {
    const found = this.elsewhere[turn.id];
    const rank = (approximate?: boolean, isRebuilt?: boolean) => (approximate ? 0 : isRebuilt ? 1 : 2);
    if (rank(call.approximate, call.outline !== undefined) > rank(found?.approximate, found?.isDeferred)) return true;
    if (found?.untried) this.requestOf(turn);
    return !turn.hasPrompt;
  }

  /** The turn's response is in a later record than its first. */
  addResponse(turn: Turn, origin: Origin): void {
    this.noteOf(turn).response = origin;
  }

  /** Lets later requests continue this turn by the id of its response. */
  addResponseId(turn: Turn, id: string): void {
    this.byResponseId.set(responseKey(turn, id), turn);
    if (this.missingIds.delete(id)) this.forgetChains();
  }

  isAtHand(turn: Turn): boolean {
    const found = this.elsewhere[turn.id];
    return !found?.isDeferred && found?.continuesId === undefined;
  }

  onlyAdds(turn: Turn): boolean {
    return this.elsewhere[turn.id]?.onlyAdds === true;
  }

  /** Forgets the text of new calls, except for the turns that will be analysed soon. */
  dropFresh(isWaiting: (turn: Turn) => boolean): void {
    // A cleared map would keep its calls alive until a full collection.
    if (this.fresh.size > 0) this.fresh = new Map([...this.fresh].filter(([turn]) => isWaiting(turn)));
  }

  stored(turn: Turn): Turn | undefined {
    const found = this.elsewhere[turn.id];
    if (found?.continuesId === undefined) return undefined;
    // The response that it names may stand later in the log.
    const stored = found.stored ?? this.byResponseId.get(responseKey(turn, found.continuesId));
    if (!stored) this.missingIds.add(found.continuesId);
    return stored && (stored.order - turn.order || stored.id - turn.id) < 0 && stored.hasPrompt ? stored : undefined;
  }

  prompt(turn: Turn): Prompt | undefined {
    if (!turn.hasPrompt) return undefined;
    let prompt = this.prompts.get(turn);
    if (!prompt && (prompt = this.read(turn))) this.prompts.set(turn, prompt);
    return prompt;
  }

  private read(turn: Turn): Prompt | undefined {
    const stored = this.stored(turn);
    const inherited = stored && this.inheritedFrom(stored);
    const call = this.requestOf(turn);
    return call?.request && this.reader.read(call.request, call, turn.facts.route, inherited);
  }

  private inheritedFrom(turn: Turn): Stored | undefined {
    // A chain of stored responses can be too long to recurse through.
    const chain: Turn[] = [];
    for (let link: Turn | undefined = turn; link && !this.inherited.has(link); link = this.stored(link))
      chain.push(link);
    for (const link of chain.reverse()) {
      const answered = this.answered(link);
      this.inherited.set(link, answered && storedAfter(answered, this.answered.bind(this, link)));
    }
    return this.inherited.get(turn);
  }

  private answered(turn: Turn): Answered | undefined {
    const prompt = this.prompts.get(turn) ?? this.read(turn);
    return prompt && { prompt, reply: this.reply(turn) };
  }

  reply(turn: Turn): Block[] {
    const { response = this.originOf(turn) } = this.elsewhere[turn.id] ?? {};
    return replyOf(this.fresh.get(turn)?.response ?? response.recall()?.response);
  }

  /** What the recorder saw the program do before this call. It reads one record again. */
  executionOf(turn: Turn): Execution | undefined {
    return (this.elsewhere[turn.id]?.request ?? this.originOf(turn)).recall()?.execution;
  }

  release(turn: Turn): void {
    this.prompts.delete(turn);
  }

  /** The turn's text has changed, and with it the prompt of every turn that continues it. */
  forget(turn: Turn): void {
    this.release(turn);
    if (this.inherited.has(turn)) this.forgetChains();
  }

  /** A link of some chain has changed, so the prompts that were built on the chains are out of date. */
  private forgetChains(): void {
    this.inherited.clear();
    this.prompts.clear();
  }

  private noteOf(turn: Turn): Elsewhere {
    return (this.elsewhere[turn.id] ??= new Elsewhere());
  }

  private requestOf(turn: Turn): Call | undefined {
    const fresh = this.fresh.get(turn);
    if (fresh) return fresh;
    const found = this.elsewhere[turn.id];
    if (!found?.built) return (found?.request ?? this.originOf(turn)).recall();
    const request = found.built.loadRequest?.();
    if (found.untried) turn.hasPrompt = request !== undefined;
    found.untried = false;
    this.hasPrompts ||= turn.hasPrompt;
    const { url, headers } = found.built;
    return { url, headers, approximate: found.approximate, request };
  }
}
