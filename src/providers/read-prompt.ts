import { asArray, asObject, asString, type JsonObject } from '../common/json';
import { apiOf, continuesId } from './apis';
import {
  type Block,
  isBareBreakpoint,
  isReply,
  lifetimeIn,
  messageBlocks,
  partBlocks,
  toolBlocks,
  weightOf,
} from './block';
import type { Call } from './call';
import { ElementBlocks } from './element-blocks';
import { type FieldPath, firstPresent } from './field-path';
import { type BlockList, isStatic, Prompt } from './prompt';
import type { Route } from './route';
import { settingsOf } from './settings';
import { StoredHistory } from './stored-history';

/** What the provider keeps of a turn for the requests that continue it. */
export interface Stored {
  history: StoredHistory;
  /** The system and developer messages with which the chain's first history opened. */
  opening: readonly Block[];
  /** Anthropic's threads also keep the tools and the system prompt. A stored response keeps neither. */
  tools: readonly Block[];
  system: readonly Block[];
  partial: boolean;
}

/** A turn's prompt and the reply that it got. */
export interface Answered {
  prompt: Prompt;
  reply: readonly Block[];
}

/** What a later request inherits from a turn. It keeps no history text: `reread` gives the turn again for that. */
export function storedAfter(turn: Answered, reread: () => Answered | undefined): Stored {
  const { parts, ownBlocks, historyStart } = turn.prompt;
  const historyPointer = parts.lists.at(-1)?.pointer;
  const inHistory = new Set(
    parts.lists.flatMap((list) => (list.pointer === historyPointer ? list.elements.flat() : [])),
  );
  const statics = ownBlocks.slice(0, historyStart);
  const inherit = (blocks: Block[]) =>
    blocks.map((block) =>
      block.pointer || block.breakpoint ? { ...block, pointer: '', breakpoint: undefined } : block,
    );
  const kept = historyPointer === '/messages' ? statics.filter((block) => !inHistory.has(block)) : [];
  return {
    history: parts.stored.with(addedBy(turn), loader(reread)),
    opening: inherit(statics.filter((block) => inHistory.has(block))),
    tools: kept.filter(({ kind }) => kind === 'tool'),
    system: kept.filter(({ kind }) => kind !== 'tool'),
    partial: parts.partial,
  };
}

/** This closure is kept for long. Made inside `storedAfter`, it would keep that function's prompt in memory too. */
function loader(reread: () => Answered | undefined): () => Block[] | undefined {
  return () => {
    const turn = reread();
    return turn && addedBy(turn);
  };
}

function addedBy({ prompt, reply }: Answered): Block[] {
  return prompt.ownBlocks.slice(prompt.historyStart).concat(reply.filter(isReply));
}

type ReadElement = (element: unknown) => Block[];

const readHistory: ReadElement = (element) => messageBlocks(element);
const readSystem: ReadElement = (element) =>
  'parts' in (asObject(element) ?? {}) ? messageBlocks(element, 'system') : partBlocks(element, 'system');

/** How many system prompts that are plain strings are remembered. */
const RECENT_SYSTEM_TEXTS = 16;
/** A system prompt of fewer tokens is quicker to hash again than to remember. */
const LONG_SYSTEM_TEXT = 500;

/** Reads request bodies as prompts. Most of a request was in an earlier one, and is not hashed again. */
export class PromptReader {
  /**
   * A string has no identity, so a system prompt that is one is found by its text. Sharing its block saves counting its
   * tokens again for every request without usage. The newest is first.
   */
  private readonly systemTexts: Block[][] = [];

  read(body: JsonObject, call: Call, route: Route, stored?: Stored): Prompt | undefined {
    const api = apiOf(body, call.url ?? '');
    if (!api) return undefined;
    const asked = route.rules.forRequest?.(body);
    const rules = asked ? { ...route.rules, ...asked } : route.rules;
    let tools = this.list(body, api.tools, toolBlocks);
    let system = this.list(body, api.system, readSystem);
    const history = this.list(body, api.history, readHistory);
    if (isAttribution(system.elements[0]?.[0]) && (route.host === '' || route.endpoint.operator === 'anthropic'))
      system.elements[0] = [];
    const trailing =
      rules.instructionsLast && system.pointer === '/instructions' ? system.elements.splice(0).flat() : undefined;
    if (stored && 'thread' in body) [tools, system] = [orKept(tools, stored.tools), orKept(system, stored.system)];

    const opening: BlockList = { pointer: history.pointer, indexed: false, elements: stored ? [stored.opening] : [] };
    const toolsLast = rules.systemFirst && tools.elements.length > 0;
    const [head, tail] = toolsLast && !stored?.history.length ? splitOpening(history) : [];
    const options = asObject(body.prompt_cache_options);
    const defaultLifetime = options?.ttl === '12h' || options?.ttl === '1h' ? 'long' : 'short';
    const hasEndBreakpoint =
      rules.writes === 'breakpoints-and-end'
        ? options?.mode !== 'explicit'
        : rules.writes === 'anywhere' || call.approximate === true;
    const resource = asString(body.cachedContent ?? body.cached_content ?? asObject(body.config)?.cachedContent);
    return new Prompt({
      rules,
      scope: route.scope,
      lists: rules.systemFirst
        ? [system, opening, ...(head ? [head] : []), tools, tail ?? history]
        : [tools, system, opening, history],
      stored: stored?.history ?? StoredHistory.empty,
      endBreakpoint: lifetimeIn(body) ?? (hasEndBreakpoint ? defaultLifetime : undefined),
      defaultLifetime,
      settings: settingsOf(body, call.headers, rules),
      approximate: call.approximate === true,
      partial: stored ? stored.partial : continuesId(body) !== undefined || resource !== undefined,
      resource,
      trailing,
    });
  }

  private list(body: JsonObject, paths: FieldPath[], read: ReadElement): BlockList {
    const field = firstPresent(body, paths);
    const indexed = Array.isArray(field?.value);
    const values = field && !indexed ? [field.value] : asArray(field?.value);
    const elements = Array<Block[]>(values.length);
    for (let i = 0; i < values.length; i++) {
      const element = values[i];
      const blocks = this.blocksOf(element, read);
      if (blocks.length === 0 && i > 0 && isBareBreakpoint(element))
        elements[i - 1] = withBreakpoint(elements[i - 1] as Block[], element);
      elements[i] = blocks;
    }
    return { pointer: field?.pointer ?? paths[0]?.pointer ?? '', elements, indexed };
  }

  private blocksOf(element: unknown, read: ReadElement): Block[] {
    if (typeof element === 'string' && read === readSystem) return this.systemTextBlocks(element);
    return typeof element === 'object' && element !== null ? ElementBlocks.of(element, read) : read(element);
  }

  private systemTextBlocks(text: string): Block[] {
    const { systemTexts } = this;
    const known = systemTexts.find((blocks) => blocks[0]?.content === text);
    if (known) return known;
    const blocks = readSystem(text);
    if (weightOf(blocks) > LONG_SYSTEM_TEXT && systemTexts.unshift(blocks) > RECENT_SYSTEM_TEXTS) systemTexts.pop();
    return blocks;
  }
}

/** Blocks are shared between requests, so the one that gets the breakpoint is a copy. */
function withBreakpoint(blocks: Block[], breakpoint: JsonObject): Block[] {
  const last = blocks.at(-1);
  return last ? blocks.with(-1, { ...last, breakpoint: lifetimeIn(breakpoint) }) : blocks;
}

/** Claude Code's attribution line, which Anthropic's own endpoint strips. */
function isAttribution(block: Block | undefined): boolean {
  return asString(block?.content)?.startsWith('x-anthropic-billing-header:') ?? false;
}

/** The request's own list or, if that is empty, what its thread has kept. */
function orKept(list: BlockList, kept: readonly Block[]): BlockList {
  const hasOwn = list.elements.some((blocks) => blocks.some((block) => !isAttribution(block)));
  return hasOwn ? list : { ...list, indexed: true, elements: kept.map((block) => [block]) };
}

/** Splits a history into its opening system messages and the rest. Both keep their elements' indexes. */
function splitOpening(history: BlockList): [BlockList, BlockList] {
  const firstDynamic = history.elements.findIndex((blocks) => !blocks.every(isStatic));
  const count = firstDynamic < 0 ? history.elements.length : firstDynamic;
  return [
    { ...history, elements: history.elements.slice(0, count) },
    { ...history, elements: history.elements.slice().fill([], 0, count) },
  ];
}
