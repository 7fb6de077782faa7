import { attached } from '../common/attached';
import { asArray, asObject, asString, type JsonObject } from '../common/json';
import { apiOf, firstPresent } from './apis';
import { type Block, isBareMarker, isReply, markerOf, messageBlocks, partBlocks, toolBlocks } from './block';
import type { Call } from './call';
import { type BlockList, isStatic, Prompt, type PromptParts, sharedStart } from './prompt';
import type { Route } from './route';
import { withRetention } from './rules';
import { settingsOf } from './settings';

/** The stored request that a body continues, with the reply that it got. */
export interface Stored {
  prompt: Prompt;
  reply: Block[];
}

type ReadElement = (element: unknown) => Block[];

/** The log reader hands a repeated element over as the same object, so each is hashed once. */
const known = attached<Block[]>();

const NO_BLOCKS: readonly Block[] = [];

const readHistory: ReadElement = (element) => messageBlocks(element);
const readSystem: ReadElement = (element) =>
  'parts' in (asObject(element) ?? {}) ? messageBlocks(element, 'system') : partBlocks(element, 'system');

type List = PromptParts['history'];

/** Finds a prompt whose history may start with the same messages as these. */
export type FindEarlier = (messages: readonly unknown[]) => Prompt | undefined;

function listIn(body: JsonObject, pointers: string[]): List {
  const field = firstPresent(body, pointers);
  const indexed = Array.isArray(field?.value);
  const values = field && !indexed ? [field.value] : asArray(field?.value);
  return { pointer: field?.pointer ?? pointers[0] ?? '', elements: Array<Block[]>(values.length), indexed, values };
}

/** Fills in the blocks of each element. */
function readList(list: List, read: ReadElement, earlier?: List): List {
  const { values, elements } = list;
  // The last one that is shared may have been marked by what came after it.
  const same = earlier ? sharedStart(values, earlier.values) - 1 : 0;
  let i = 0;
  for (; earlier && i < same; i++) elements[i] = earlier.elements[i] as Block[];
  for (; i < values.length; i++) {
    const element = values[i];
    let blocks = typeof element === 'object' && element ? known.get(element) : read(element);
    if (!blocks) known.set(element as object, (blocks = read(element)));
    if (blocks.length === 0 && i > 0 && isBareMarker(element)) elements[i - 1] = withMarker(elements[i - 1], element);
    elements[i] = blocks;
  }
  return list;
}

/** Blocks are shared between requests, so the marked one is a copy. */
function withMarker(blocks: readonly Block[] | undefined, marker: JsonObject): Block[] {
  const last = blocks?.at(-1);
  return blocks && last ? blocks.with(-1, { ...last, marker: markerOf(marker) }) : [];
}

/** The id of the stored response or conversation that this body adds to. */
export function continuesId(body: JsonObject): string | undefined {
  return asString(
    body.previous_response_id ??
      asObject(body.thread)?.previous_message_id ??
      body.previous_interaction_id ??
      asObject(body.conversation)?.id ??
      body.conversation,
  );
}

export function readPrompt(
  body: JsonObject,
  call: Call,
  route: Route,
  stored: Stored | undefined,
  findEarlier: FindEarlier,
): Prompt | undefined {
  const api = apiOf(body, call.url ?? '');
  if (!api) return undefined;
  const rules = withRetention(route.rules, body.prompt_cache_retention);
  let tools: BlockList = readList(listIn(body, api.tools), toolBlocks);
  let system: BlockList = readList(listIn(body, api.system), readSystem);
  const history = listIn(body, api.history);
  const earlier = findEarlier(history.values);
  readList(history, readHistory, earlier?.parts.history);
  if (isBillingBlock(system.elements[0]?.[0]) && /^(api\.anthropic\.com)?$/.test(route.host)) system.elements[0] = [];

  const trailing =
    rules.instructionsLast && system.pointer === '/instructions' ? system.elements.splice(0).flat() : undefined;
  const inherited = stored ? [storedList(history.pointer, stored)] : [];
  if (stored && 'thread' in body) {
    // A thread keeps its tools and system prompt, where a stored response keeps neither.
    const kept = (kind: 'tools' | 'system', list: BlockList) =>
      list.elements.some((blocks) => blocks.some((block) => !isBillingBlock(block)))
        ? list
        : {
            ...list,
            indexed: true,
            elements: stored.prompt.blocks.filter((_, i) => stored.prompt.tierOf(i) === kind).map((block) => [block]),
          };
    [tools, system] = [kept('tools', tools), kept('system', system)];
  }
  const turns = [...inherited, history];
  const options = asObject(body.prompt_cache_options);
  const defaultMarker = options?.ttl === '12h' || options?.ttl === '1h' ? 'long' : 'short';
  const marksEnd = rules.writes === 'markers-and-end' ? options?.mode !== 'explicit' : call.approximate === true;
  const resource = asString(body.cachedContent ?? body.cached_content);
  return new Prompt(
    {
      rules,
      scope: route.scope,
      lists: rules.systemFirst ? systemFirst(tools, system, turns) : [tools, system, ...turns],
      history,
      lastMarker: markerOf(body) ?? (marksEnd || rules.writes === 'anywhere' ? defaultMarker : undefined),
      defaultMarker,
      settings: (hasImage) => settingsOf(body, call.headers, rules, hasImage),
      approximate: call.approximate === true,
      partial: stored ? stored.prompt.parts.partial : continuesId(body) !== undefined || resource !== undefined,
      resource,
      trailing,
    },
    earlier,
  );
}

/** Claude Code's attribution line, which Anthropic's own endpoint strips. */
function isBillingBlock(block: Block | undefined): boolean {
  return asString(block?.content)?.startsWith('x-anthropic-billing-header:') ?? false;
}

/** The earlier turns of a stored conversation. They have no place in this request, so all point at its history. */
function storedList(pointer: string, { prompt, reply }: Stored): BlockList {
  const earlier = prompt.parts.lists.filter((list) => list.pointer === pointer).flatMap((list) => list.elements.flat());
  const moved = (block: Block) =>
    block.pointer || block.marker ? { ...block, pointer: '', marker: undefined } : block;
  return { pointer, indexed: false, elements: [[...earlier, ...reply.filter(isReply)].map(moved)] };
}

/** Puts the tools after the system prompt, which may be the opening messages of the history. */
function systemFirst(tools: BlockList, system: BlockList, [first, ...rest]: BlockList[]): BlockList[] {
  if (!first || tools.elements.length === 0) return [system, tools, ...(first ? [first] : []), ...rest];
  const opening = first.elements.findIndex((blocks) => !blocks.every(isStatic));
  const count = opening < 0 ? first.elements.length : opening;
  const head = { ...first, elements: first.elements.slice(0, count) };
  const tail = { ...first, elements: first.elements.map((blocks, i) => (i < count ? NO_BLOCKS : blocks)) };
  return [system, head, tools, tail, ...rest];
}
