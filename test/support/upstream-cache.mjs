/**
 * The providers' prefix caches, written from their documentation and sharing no code with src/, so that the two can
 * check each other. A token is four bytes of a block's JSON.
 */
import { createHash } from 'node:crypto';

const MINUTE = 60_000;
const LOOK_BACK = 20;

export const countTokens = (value) => Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 4);

const digest = (before, value) => createHash('sha1').update(before).update(JSON.stringify(value)).digest('hex');
const asBlocks = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));

/** Gives each block the key and the token count of the prefix that it ends. */
function prefixes(scope, blocks, count) {
  let key = digest('', scope);
  let end = 0;
  return blocks.map(({ value, ...block }) => {
    key = digest(key + (block.salt ?? ''), value);
    end += count(value);
    return { ...block, key, end };
  });
}

export class PromptCache {
  /** By prefix key: when the entry runs out, and the lifetime that a read renews. */
  #entries = new Map();
  #count;

  constructor(count = countTokens) {
    this.#count = count;
  }

  /** Reads and writes for one request at time `now`, and returns `{ input, read, write, longWrite }`. */
  serve(api, request, now) {
    if (api === 'anthropic') return this.#anthropic(request, now);
    if (api === 'gemini') {
      const blocks = [request.systemInstruction, ...(request.tools ?? []), ...request.contents];
      const minimum = request.model.startsWith('gemini-2') ? 2048 : 4096;
      return this.#inSteps(request.model, blocks, { step: 256, minimum }, now);
    }
    const input = typeof request.input === 'string' ? [{ role: 'user', content: request.input }] : request.input;
    const instructions = request.instructions ? [{ role: 'developer', content: request.instructions }] : [];
    const messages = [...instructions, ...(request.messages ?? input)];
    const scope = [request.model, request.prompt_cache_key, request.reasoning?.effort ?? request.reasoning_effort];
    return /^gpt-(5\.[6-9]|[6-9])/.test(request.model)
      ? this.#openAiBreakpoints(scope, request.tools ?? [], messages, now)
      : this.#inSteps(scope, [...(request.tools ?? []), ...messages], { step: 128, minimum: 1024 }, now);
  }

  #anthropic({ model, tools = [], system, messages, tool_choice, thinking, cache_control: automatic }, now) {
    const settings = JSON.stringify([tool_choice, thinking]);
    const block = ({ cache_control: marker, ...value }, salt) => ({ value, salt, marker });
    const all = [
      ...[...tools, ...asBlocks(system)].map((value) => block(value)),
      ...messages.flatMap(({ role, content }) => asBlocks(content).map((value) => block(value, role + settings))),
    ];
    all.at(-1).marker ??= automatic;
    const blocks = prefixes(model, all, this.#count);
    const minimum = /opus-4-[56]|haiku-4-5/.test(model) ? 4096 : /opus-5|-5-[5-9]|fable/.test(model) ? 512 : 1024;
    const reachable = blocks.filter((_, at) => blocks.slice(at, at + LOOK_BACK).some(({ marker }) => marker));
    const marked = blocks.filter(({ marker, end }) => marker && end >= minimum);
    const read = this.#read(reachable, now);
    for (const { key, marker } of marked) this.#write(key, (marker.ttl === '1h' ? 60 : 5) * MINUTE, now);
    const written = (last) => Math.max(0, (last?.end ?? 0) - read);
    const longWrite = written(marked.findLast(({ marker }) => marker.ttl === '1h'));
    return { input: blocks.at(-1).end + 3, read, write: written(marked.at(-1)), longWrite };
  }

  /** GPT-5.6 and later: entries are written at explicit markers and at the last eligible message. */
  #openAiBreakpoints(scope, tools, messages, now) {
    const parts = messages.flatMap(({ content, ...message }) =>
      (content ? asBlocks(content) : [{}]).map(({ prompt_cache_breakpoint: marker, text }) => ({
        value: { ...message, text },
        marker,
        eligible: message.role !== 'assistant' && message.type !== 'function_call',
      })),
    );
    const blocks = prefixes(scope, [...tools.map((value) => ({ value })), ...parts], this.#count);
    const implicit = blocks.findLast(({ eligible }) => eligible);
    const marked = blocks.filter((block) => (block.marker || block === implicit) && block.end >= 1024);
    const read = this.#read(blocks, now);
    for (const { key } of marked) this.#write(key, 30 * MINUTE, now);
    return {
      input: (blocks.at(-1)?.end ?? 0) + 3,
      read,
      write: Math.max(0, (marked.at(-1)?.end ?? 0) - read),
      longWrite: 0,
    };
  }

  /** Automatic caches, which keep every prefix of a whole number of steps and bill no write. */
  #inSteps(scope, blocks, { step, minimum }, now) {
    const text = JSON.stringify(blocks.filter(Boolean));
    const pieces = Array.from({ length: Math.floor(text.length / (4 * step)) }, (_, at) => ({
      value: text.slice(4 * step * at, 4 * step * (at + 1)),
    }));
    const kept = prefixes(scope, pieces, () => step).filter(({ end }) => end >= minimum);
    const read = this.#read(kept, now);
    for (const { key } of kept) this.#write(key, 10 * MINUTE, now);
    return { input: Math.ceil(text.length / 4), read, write: 0, longWrite: 0 };
  }

  /** The longest live entry among these prefixes. A read renews it and the shorter ones. */
  #read(candidates, now) {
    const live = candidates.filter(({ key }) => this.#entries.get(key)?.expires > now);
    for (const { key } of live) this.#write(key, this.#entries.get(key).lifetime, now);
    return live.at(-1)?.end ?? 0;
  }

  #write(key, lifetime, now) {
    this.#entries.set(key, { expires: now + lifetime, lifetime });
  }
}
