import { chain, hashText } from '../common/hash';
import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import { remembering } from '../common/memo';
import { digestOf } from './digest';
import { fieldsOf, isOpaque, textOf, valuesOf } from './fields';

export type Marker = 'short' | 'long';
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
  /** The log has cut or redacted some of it. */
  readonly cut: boolean;
  marker: Marker | undefined;
}

/** An image's tokens depend on its pixels, not its bytes. This is about a screenshot's. */
export const MEDIA_TOKENS = 1200;

/** About how many bytes of UTF-8 make one token of prose. */
export const BYTES_PER_TOKEN = 4;

/** A rough count of a text's tokens. */
export function tokensIn(text: string): number {
  return Buffer.byteLength(text) / BYTES_PER_TOKEN;
}

const hashName = remembering(hashText);

function textBlock(kind: BlockKind, role: string, text: string, pointer: string, marker?: Marker): Block {
  const digest = digestOf(text);
  const hash = chain(hashName(role), digest.hash);
  const weight = digest.bytes / BYTES_PER_TOKEN + 1;
  return { kind, role, content: text, pointer, hash, weight, hasImage: false, cut: digest.cut, marker };
}

function structuredBlock(kind: BlockKind, role: string, content: JsonObject, pointer: string): Block {
  let hash = hashName(role);
  let weight = 4;
  let cut = false;
  let hasImage = kind === 'media' && isImage(content);
  for (const field of valuesOf(content)) {
    const digest = digestOf(textOf(field));
    hash = chain(chain(hash, hashName(field.name)), digest.hash);
    if (!isOpaque(field)) weight += digest.bytes / 3.7 + 1;
    else if (kind === 'media' || kind === 'result') weight += MEDIA_TOKENS;
    cut ||= digest.cut;
  }
  let marker = markerOf(content);
  for (const part of asArray(content.content ?? content.output)) {
    if (!isObject(part)) continue;
    marker ??= markerOf(part);
    hasImage ||= isImage(part);
  }
  return { kind, role, content, pointer, hash, weight, hasImage, cut, marker };
}

function isImage(part: JsonObject): boolean {
  return 'image' in part || (asString(part.type)?.includes('image') ?? false);
}

export function markerOf(holder: JsonObject): Marker | undefined {
  const marker = holder.cache_control ?? holder.prompt_cache_breakpoint ?? holder.cachePoint;
  if (!isObject(marker)) return undefined;
  return marker.ttl === '1h' || marker.ttl === '12h' ? 'long' : 'short';
}

/** Parts are told by their `type` or, in Gemini's and Bedrock's shapes, by their one key. */
const kinds: [RegExp, BlockKind][] = [
  [/result|_output$|response/i, 'result'],
  [/tool_?use|_?call$/i, 'call'],
  [/thinking|reasoning/i, 'thinking'],
  [/image|document|file|audio|video|inline_?data/i, 'media'],
];
const kindNamed = remembering((name) => kinds.find(([pattern]) => pattern.test(name))?.[1] ?? 'other');

function kindOf(part: JsonObject): BlockKind {
  return kindNamed(asString(part.type) ?? Object.keys(part).find((key) => !/^thought|^cache/.test(key)) ?? '');
}

/** Bedrock's marker is an element of its own, which marks the block before it. */
export function isBareMarker(element: unknown): element is { cachePoint: unknown } {
  return isObject(element) && 'cachePoint' in element && Object.keys(element).length === 1;
}

function partBlock(part: unknown, role: string, place: Pointers): Block | undefined {
  if (typeof part === 'string') return part ? textBlock('text', role, part, place.own) : undefined;
  if (!isObject(part)) return undefined;
  const { text } = part;
  if (typeof text !== 'string')
    return isBareMarker(part) ? undefined : structuredBlock(kindOf(part), role, part, place.own);
  return text
    ? textBlock(part.thought === true ? 'thinking' : 'text', role, text, place.text, markerOf(part))
    : undefined;
}

/** The pointers of a part, and of its text. */
interface Pointers {
  own: string;
  text: string;
}

const pointersOf = (own: string): Pointers => ({ own, text: `${own}/text` });
const WHOLE = pointersOf('');
/** Those of a message's first parts are spelt once, as every block keeps one. */
const firstParts = { content: [] as Pointers[], parts: [] as Pointers[] };

function partAt(key: 'content' | 'parts', index: number): Pointers {
  return index < 16 ? (firstParts[key][index] ??= pointersOf(`/${key}/${index}`)) : pointersOf(`/${key}/${index}`);
}

export function partBlocks(part: unknown, role: string): Block[] {
  const block = partBlock(part, role, WHOLE);
  return block ? [block] : [];
}

/** The blocks of one element of a history, in any API's shape. */
export function messageBlocks(message: unknown, defaultRole = 'user'): Block[] {
  if (!isObject(message)) return partBlocks(message, defaultRole);
  const key = 'parts' in message ? 'parts' : 'content';
  const given = asString(message.role);
  if (given === 'tool' && key === 'content') return [structuredBlock('result', 'tool', message, '')];
  if (!given && key === 'content' && (message.type ?? 'message') !== 'message') {
    const kind = kindOf(message);
    return [structuredBlock(kind, kind === 'call' || kind === 'thinking' ? 'assistant' : 'tool', message, '')];
  }
  if (!given && !(key in message)) return partBlocks(message, defaultRole);

  const role = defaultRole === 'system' ? 'system' : given === 'model' ? 'assistant' : (given ?? defaultRole);
  const blocks: Block[] = [];
  const thinking = asString(message.reasoning_content);
  if (thinking) blocks.push(textBlock('thinking', role, thinking, '/reasoning_content'));
  const content = message[key];
  const parts = Array.isArray(content) ? content : [content];
  for (let i = 0; i < parts.length; i++) {
    const part: unknown = parts[i];
    const block = partBlock(part, role, parts === content ? partAt(key, i) : pointersOf(`/${key}`));
    if (block) blocks.push(block);
    else if (parts === content && blocks.length > 0 && isBareMarker(part))
      (blocks.at(-1) as Block).marker = markerOf(part);
  }
  const calls = asArray(message.tool_calls);
  for (let i = 0; i < calls.length; i++) {
    const call = calls[i];
    if (isObject(call)) blocks.push(structuredBlock('call', role, call, `/tool_calls/${i}`));
  }
  const last = blocks.at(-1);
  if (last) last.marker ??= markerOf(message);
  // A copy has no room to spare, and these are kept for long.
  return blocks.slice();
}

export function toolBlocks(tool: unknown): Block[] {
  // A deferred tool is outside the prefix until a message loads it.
  if (!isObject(tool) || isBareMarker(tool) || tool.defer_loading === true) return [];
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

export function weightOf(blocks: readonly Block[]): number {
  return blocks.reduce((sum, block) => sum + block.weight, 0);
}
