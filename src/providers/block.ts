import { chain, hashText } from '../common/hash';
import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import { OMITTED } from './call';
import { fieldsOf, isOpaque, textOf, valuesOf } from './fields';

/** Which of a provider's two lifetimes a breakpoint asks for. */
export type Lifetime = 'short' | 'long';
export type BlockKind = 'tool' | 'text' | 'media' | 'thinking' | 'call' | 'result' | 'other';

/** The unit that a cache matches: a tool definition, or one part of a message. */
export interface Block {
  readonly kind: BlockKind;
  readonly role: string;
  /** The text of a text block, and the request's own JSON for any other. */
  readonly content: unknown;
  /** A JSON Pointer to the content, from the list element that holds it. */
  readonly pointer: string;
  /** Equal for blocks that the cache treats alike. */
  readonly hash: number;
  /** A rough count of tokens, to be scaled by reported usage. */
  readonly weight: number;
  readonly hasImage: boolean;
  /** The log has cut or redacted a part of the block. */
  readonly cut: boolean;
  /** Set if a breakpoint follows the block. */
  readonly breakpoint: Lifetime | undefined;
}

/** An image's tokens depend on its pixels, not its bytes. This is the count of a typical screenshot. */
export const MEDIA_TOKENS = 1200;

/** About how many bytes of UTF-8 make one token of prose. */
export const BYTES_PER_TOKEN = 4;

/** A rough count of a text's tokens. */
export function tokensIn(text: string): number {
  return Buffer.byteLength(text) / BYTES_PER_TOKEN;
}

/** JSON takes more tokens for its length than prose does. */
const BYTES_PER_JSON_TOKEN = 3.7;

/** Names are so short that a loop is quicker than a call into the hash library. This is FNV-1a. */
function hashName(name: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

function textBlock(kind: BlockKind, role: string, text: string, pointer: string, breakpoint?: Lifetime): Block {
  const hash = chain(hashName(role), hashText(text));
  const weight = tokensIn(text) + 1;
  return { kind, role, content: text, pointer, hash, weight, hasImage: false, cut: text.includes(OMITTED), breakpoint };
}

function structuredBlock(kind: BlockKind, role: string, content: JsonObject, pointer: string): Block {
  let hash = hashName(role);
  let weight = 4;
  let cut = false;
  let hasImage = kind === 'media' && isImage(content);
  for (const field of valuesOf(content)) {
    const text = textOf(field);
    hash = chain(chain(hash, hashName(field.name)), hashText(text));
    if (!isOpaque(field)) weight += Buffer.byteLength(text) / BYTES_PER_JSON_TOKEN + 1;
    else if (kind === 'media' || kind === 'result') weight += MEDIA_TOKENS;
    cut ||= text.includes(OMITTED);
  }
  let breakpoint = lifetimeIn(content);
  for (const part of asArray(content.content ?? content.output)) {
    if (!isObject(part)) continue;
    breakpoint ??= lifetimeIn(part);
    hasImage ||= isImage(part);
  }
  return { kind, role, content, pointer, hash, weight, hasImage, cut, breakpoint };
}

function isImage(part: JsonObject): boolean {
  return 'image' in part || (asString(part.type)?.includes('image') ?? false);
}

/** The object with which a request asks for a breakpoint, in any API's spelling. */
export function breakpointIn(holder: JsonObject): JsonObject | undefined {
  return asObject(holder.cache_control ?? holder.prompt_cache_breakpoint ?? holder.cachePoint);
}

export function lifetimeIn(holder: JsonObject): Lifetime | undefined {
  const breakpoint = breakpointIn(holder);
  if (!breakpoint) return undefined;
  return breakpoint.ttl === '1h' || breakpoint.ttl === '12h' ? 'long' : 'short';
}

/** A part's kind comes from its `type` or, in Gemini's and Bedrock's shapes, from the name of its only key. */
const kinds: [RegExp, BlockKind][] = [
  [/result|_output$|response/i, 'result'],
  [/tool_?use|_?call$/i, 'call'],
  [/thinking|reasoning|^thought$/i, 'thinking'],
  [/image|document|file|audio|video|inline_?data/i, 'media'],
];

function kindOf(part: JsonObject): BlockKind {
  const name = asString(part.type) ?? Object.keys(part).find((key) => !/^thought|^cache/.test(key)) ?? '';
  return kinds.find(([pattern]) => pattern.test(name))?.[1] ?? 'other';
}

/** Bedrock's breakpoint is an element of its own, which follows the block that it belongs to. */
export function isBareBreakpoint(element: unknown): element is { cachePoint: unknown } {
  return isObject(element) && 'cachePoint' in element && Object.keys(element).length === 1;
}

function partBlock(part: unknown, role: string, pointer: string): Block | undefined {
  if (typeof part === 'string') return part ? textBlock('text', role, part, pointer) : undefined;
  if (!isObject(part) || isBareBreakpoint(part)) return undefined;
  const { text } = part;
  if (typeof text !== 'string') return structuredBlock(kindOf(part), role, part, pointer);
  const kind = part.thought === true ? 'thinking' : 'text';
  return text ? textBlock(kind, role, text, `${pointer}/text`, lifetimeIn(part)) : undefined;
}

export function partBlocks(part: unknown, role: string): Block[] {
  const block = partBlock(part, role, '');
  return block ? [block] : [];
}

/** Gemini's Interactions give a message's role as its type. */
const rolesByType = new Map<unknown, string>([
  ['user_input', 'user'],
  ['model_output', 'assistant'],
]);

/** The blocks of one element of a history, in any API's shape. */
export function messageBlocks(message: unknown, defaultRole = 'user'): Block[] {
  if (!isObject(message)) return partBlocks(message, defaultRole);
  const key = 'parts' in message ? 'parts' : 'content';
  const given = asString(message.role) ?? rolesByType.get(message.type);
  if (given === 'tool' && key === 'content') return [structuredBlock('result', 'tool', message, '')];
  if (!given && key === 'content' && (message.type ?? 'message') !== 'message') return itemBlocks(message, defaultRole);
  if (!given && !(key in message)) return partBlocks(message, defaultRole);

  const role = defaultRole === 'system' ? 'system' : given === 'model' ? 'assistant' : (given ?? defaultRole);
  const blocks: Block[] = [];
  // The three names are DeepSeek's, vLLM's and Ollama's.
  const thinkingKey = ['reasoning_content', 'reasoning', 'thinking'].find((name) => asString(message[name]));
  if (thinkingKey) blocks.push(textBlock('thinking', role, message[thinkingKey] as string, `/${thinkingKey}`));
  const content = message[key];
  const parts = Array.isArray(content) ? content : [content];
  for (const [i, part] of parts.entries()) {
    const block = partBlock(part, role, parts === content ? `/${key}/${i}` : `/${key}`);
    if (block) blocks.push(block);
    else if (isBareBreakpoint(part)) putBreakpointOnLast(blocks, lifetimeIn(part));
  }
  for (const [i, data] of asArray(message.images).entries())
    blocks.push(structuredBlock('media', role, { type: 'image', data }, `/images/${i}`));
  for (const [i, call] of asArray(message.tool_calls).entries())
    if (isObject(call)) blocks.push(structuredBlock('call', role, call, `/tool_calls/${i}`));
  if (!blocks.at(-1)?.breakpoint) putBreakpointOnLast(blocks, lifetimeIn(message));
  // An array that has grown has spare room, and a message's blocks are kept for long, so they are copied.
  return blocks.slice();
}

/** An element of a history that is no message: a tool call, its result, reasoning, or a bare part of the input. */
function itemBlocks(item: JsonObject, defaultRole: string): Block[] {
  const kind = kindOf(item);
  if (item.type === 'text' || kind === 'media') return partBlocks(item, defaultRole);
  return [structuredBlock(kind, kind === 'call' || kind === 'thinking' ? 'assistant' : 'tool', item, '')];
}

function putBreakpointOnLast(blocks: Block[], breakpoint: Lifetime | undefined): void {
  const last = breakpoint && blocks.pop();
  if (last) blocks.push({ ...last, breakpoint });
}

export function toolBlocks(tool: unknown): Block[] {
  // A deferred tool is outside the prefix until a message loads it.
  if (!isObject(tool) || isBareBreakpoint(tool) || tool.defer_loading === true) return [];
  const key = ['functionDeclarations', 'function_declarations'].find((name) => name in tool);
  if (!key) return [structuredBlock('tool', 'tools', tool, '')];
  return asArray(tool[key]).flatMap((one, i) =>
    isObject(one) ? structuredBlock('tool', 'tools', one, `/${key}/${i}`) : [],
  );
}

/** The name of a tool, or of the tool that a block calls. */
export function nameOf({ content }: Block): string {
  const name = fieldsOf(content).find((field) => field.name === 'name');
  return asString(name?.value) ?? asString(asObject(content)?.type) ?? '';
}

/** Whether the model wrote this block. */
export function isReply(block: Block): boolean {
  return block.role === 'assistant';
}

export function isUserText({ role, kind }: Block): boolean {
  return role === 'user' && kind === 'text';
}

export function weightOf(blocks: readonly Block[]): number {
  return blocks.reduce((sum, block) => sum + block.weight, 0);
}
