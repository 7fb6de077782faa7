import { apis, streamed } from './apis.mjs';
import { Cache } from './cache.mjs';
import { formats } from './formats.mjs';
import { Fixed, serialiser } from './json.mjs';

export const START = Date.UTC(2026, 8, 1, 9);
/** The time between two turns of one conversation. */
const PACE = 4000;

const block = (fields) => ({ ...fields, tokens: Math.ceil(fields.text.length / 4) + (fields.image ? 1500 : 0) + 8 });
const tokensOf = (blocks) => blocks.reduce((sum, { tokens }) => sum + tokens, 0);
const systemAt = (time, rules) => block({ text: `Current time: ${new Date(time).toISOString()}\n\n${rules}` });

export function newAgent(random) {
  const tools = Array.from({ length: 16 }, (_, index) => {
    const properties = { path: { type: 'string', description: random.text(80) }, limit: { type: 'integer' } };
    const schema = { type: 'object', properties, required: ['path'] };
    return block({ name: `${random.id(6)}_${index}`, text: random.text(random.size(300, 2500)), schema });
  });
  const rules = random.text(10_000);
  return { tools, rules, system: systemAt(START, rules) };
}

/** Ways to break a conversation's cache. Each lasts, so it costs one request. */
const breaks = {
  clock(conversation, time) {
    conversation.system = systemAt(time, conversation.rules);
  },
  toolOrder(conversation, _time, random) {
    const [first, ...rest] = conversation.tools;
    conversation.tools = rest.toSpliced(random.between(1, rest.length), 0, first);
  },
  edit({ messages }, _time, random) {
    messages[2] = block({ ...messages[2], sent: undefined, text: `[cleared ${random.id(8)}]` });
  },
  slide({ messages }) {
    messages.splice(1, 2);
  },
};

/**
 * Tool-using agents, logged with whole requests. Yields `{line, usage, broke}`; `broke` is undefined where a finding would
 * be neither right nor wrong.
 */
export function* agents(random, options) {
  const { api: apiName = 'anthropic', style = 'compact', conversations: width = 8, turns = [30, 120] } = options;
  const { breakRate = 0.02, kinds = ['clock', 'toolOrder', 'edit'], firstBreak = 6, imageRate = 0 } = options;
  const { opening = 400, stream = false, bodies = true, format = 'cacheblame' } = options;
  const { replyLength = [80, 1200], resultLength = [200, 12_000] } = options;
  const api = apis[apiName];
  const [write, cache] = [serialiser(style), new Cache(api)];
  const team = [newAgent(random), newAgent(random)];
  const picture = () => random.base64(random.size(60_000, 400_000));
  const begin = () => ({
    ...random.pick(team),
    id: random.uuid(),
    // A first image would change the cache key, so a conversation that is to have any opens with one.
    messages: [block({ kind: 'ask', text: random.text(opening), image: imageRate ? picture() : undefined })],
    turn: 0,
    turns: random.between(...turns),
  });
  const active = Array.from({ length: width }, begin);
  const sent = (item, spell) => (item.sent ??= [spell(item, false)].flat().map((value) => new Fixed(value)));
  const spellAll = (items, spell) =>
    [...items.slice(0, -1).flatMap((item) => sent(item, spell)), spell(items.at(-1), true)].flat();

  for (let count = 0; ; count++) {
    const time = START + Math.round((count * PACE) / width);
    const slot = random.between(0, width - 1);
    if (active[slot].turn === active[slot].turns) active[slot] = begin();
    const conversation = active[slot];
    const planted = conversation.turn >= firstBreak && random.next() < breakRate;
    if (planted) breaks[random.pick(kinds)](conversation, time, random);

    const { tools, system, messages } = conversation;
    const blocks = api.systemFirst ? [system, ...tools, ...messages] : [...tools, system, ...messages];
    const call = { callId: `call_${random.id()}`, name: random.pick(tools).name };
    const reply = block({ ...call, kind: 'call', text: random.text(random.size(...replyLength)) });
    const usage = { ...cache.bill(blocks, [tools.at(-1), system, messages.at(-1)], time), output: reply.tokens };
    const response = api.response(api.model, random.id(), reply, usage);
    system.fixed ??= new Fixed(api.system(system));
    const record = {
      timestamp: new Date(time).toISOString(),
      url: api.url,
      status: 200,
      conversation: bodies ? undefined : conversation.id,
      request: bodies
        ? api.request(api.model, spellAll(tools, api.tool), system.fixed, spellAll(messages, api.message))
        : undefined,
      response: stream ? streamed(response) : bodies ? response : { model: api.model, usage: response.usage },
    };
    const line = write(formats[format](record, usage, write));
    const lost = tokensOf(blocks.slice(0, -2)) - usage.cacheRead;
    const clear = lost > 3000 && lost > usage.input / 10;
    const cold = conversation.turn === 0 && usage.cacheRead < tokensOf([...tools, system]) - 256;
    yield { line, session: conversation.id, usage, broke: planted ? clear || undefined : cold ? undefined : false };

    const image = random.next() < imageRate ? picture() : undefined;
    messages.push(reply, block({ ...call, kind: 'result', text: random.text(random.size(...resultLength)), image }));
    conversation.turn++;
  }
}

/** The same lines in the order in which the calls end, as a proxy writes them. */
export function* late(random, options) {
  const running = [];
  for (const call of agents(random, options)) {
    const earlier = running.findIndex(({ session }) => session === call.session);
    if (earlier >= 0) yield* running.splice(earlier, 1);
    running.push(call);
    if (running.length > 4) yield* running.splice(random.between(0, 2), 1);
  }
}
