/** Logs of many short requests, as a service in production writes them. */
import { START } from './agents.mjs';
import { anthropicUsage, apis } from './apis.mjs';

const tokens = (text) => Math.ceil(text.length / 4);
const { url, model } = apis.anthropic;
const breakpoint = { type: 'ephemeral' };

/** Picks one of `width` conversations at a time, and replaces each after `turns` turns. */
function* interleaved(random, { conversations: width, turns }, begin) {
  const active = [];
  for (let count = 0; ; count++) {
    const slot = random.between(0, width - 1);
    if (!active[slot] || active[slot].turn === turns) active[slot] = { ...begin(), turn: 0 };
    // The turns of one conversation are about four seconds apart.
    yield [active[slot], START + Math.round((count * 4000) / width)];
    active[slot].turn++;
  }
}

/** Lines with only usage. `missRate` of the later turns of a conversation read nothing. */
export function* usageOnly(random, { missRate }) {
  const begin = () => ({ id: random.uuid(), cached: 0 });
  for (const [conversation, time] of interleaved(random, { conversations: 8, turns: 50 }, begin)) {
    const { id, cached, turn } = conversation;
    const broke = turn > 0 && random.next() < missRate;
    const cacheRead = broke ? 0 : cached;
    conversation.cached += turn === 0 ? 8000 : random.between(100, 2000);
    const cacheWrite = conversation.cached - cacheRead;
    const usage = { input: conversation.cached + 3, cacheRead, cacheWrite, output: random.between(10, 500) };
    const response = { model, usage: anthropicUsage(usage) };
    yield {
      line: JSON.stringify({ timestamp: new Date(time).toISOString(), conversation: id, response }),
      usage,
      broke,
    };
  }
}

/** OpenAI's Responses, each of which names the one before. A break is a lasting change of the instructions. */
export function* chains(random, { conversations, requests, scale, textLength }) {
  const { responses } = apis;
  const width = Math.ceil(conversations * scale);
  const rules = random.text(250);
  const begin = () => ({ instructions: rules, history: 0, cached: 0 });
  const turns = conversations === 1 ? Infinity : requests / conversations;
  for (const [chain, time] of interleaved(random, { conversations: width, turns }, begin)) {
    const broke = chain.cached > 4000 && random.next() < 0.02;
    if (broke) chain.instructions = `Updated ${new Date(time).toISOString()}. ${rules}`;
    const [text, answer] = [random.text(textLength), random.text(20)];
    const input = tokens(chain.instructions) + chain.history + tokens(text);
    const cacheRead = broke || chain.cached < responses.minimum ? 0 : chain.cached - (chain.cached % responses.step);
    const usage = { input, cacheRead, cacheWrite: 0, output: tokens(answer) };
    const request = {
      model: responses.model,
      instructions: chain.instructions,
      previous_response_id: chain.id,
      input: [{ role: 'user', content: text }],
    };
    Object.assign(chain, {
      id: `resp_${random.id()}`,
      cached: input,
      history: chain.history + tokens(text) + usage.output,
    });
    const response = {
      id: chain.id,
      output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: answer }] }],
      usage: { input_tokens: input, input_tokens_details: { cached_tokens: cacheRead }, output_tokens: usage.output },
    };
    yield { line: JSON.stringify({ timestamp: time, url: responses.url, request, response }), usage, broke };
  }
}

/**
 * Short conversations with one agent. Each user's name follows the shared part of the system prompt. With `hasClock`,
 * a clock before that part breaks every request. With `nameFirst`, the name before that part breaks each user's first
 * request. With `ownRules`, each conversation has an agent of its own.
 */
export function* users(random, { turns, hasClock, nameFirst, ownRules }) {
  const sharedRules = random.text(4400);
  const begin = () => ({
    rules: ownRules ? `${random.id(12)} ${random.text(4400)}` : sharedRules,
    name: `You are helping ${random.id(10)}.`,
    messages: [],
    cached: 0,
  });
  let isWarm = false;
  for (const [user, time] of interleaved(random, { conversations: 40, turns }, begin)) {
    const rules = hasClock
      ? `${user.rules.slice(0, 60)} Now: ${new Date(time).toISOString()}\n${user.rules}`
      : `${nameFirst ? `${user.name}\n` : ''}${user.rules}`;
    const [question, answer] = [`${random.id(6)} ${random.text(100)}`, `${random.id(6)} ${random.text(100)}`];
    const system = [
      { type: 'text', text: rules, cache_control: breakpoint },
      { type: 'text', text: user.name },
    ];
    const last = { role: 'user', content: [{ type: 'text', text: question, cache_control: breakpoint }] };
    const cached = tokens(rules + user.name + question + user.messages.map(({ content }) => content).join(''));
    const cacheRead = hasClock ? 0 : user.cached || (isWarm && !nameFirst ? tokens(rules) : 0);
    const usage = { input: cached + 3, cacheRead, cacheWrite: cached - cacheRead, output: tokens(answer) };
    const line = JSON.stringify({
      timestamp: new Date(time).toISOString(),
      url,
      request: { model, max_tokens: 1024, system, messages: [...user.messages, last] },
      response: { id: `msg_${random.id()}`, content: [{ type: 'text', text: answer }], usage: anthropicUsage(usage) },
    });
    yield {
      line,
      usage,
      broke: hasClock ? user.turn > 0 || undefined : Boolean(nameFirst) && isWarm && user.turn === 0,
    };
    user.messages.push({ role: 'user', content: question }, { role: 'assistant', content: answer });
    user.cached = cached;
    isWarm = true;
  }
}
