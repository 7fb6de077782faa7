import { START } from './agents.mjs';
import { anthropicUsage, apis } from './apis.mjs';

const { url, model } = apis.anthropic;
const tokens = (text) => Math.ceil(text.length / 4);

function record(random, time, request, usage) {
  const content = [{ type: 'text', text: random.text(usage.output * 4) }];
  return JSON.stringify({
    timestamp: new Date(time).toISOString(),
    url,
    status: 200,
    request: { model, max_tokens: 1024, ...request },
    response: {
      id: `msg_${random.id()}`,
      type: 'message',
      role: 'assistant',
      model,
      content,
      usage: anthropicUsage(usage),
    },
  });
}

/** Requests of one turn, too small to cache, with no text in common. */
export function* unrelated(random) {
  for (let time = START; ; time += 100) {
    const [system, content] = [`${random.id(8)} ${random.text(200)}`, random.text(random.size(200, 2000))];
    const usage = { input: tokens(system + content), cacheRead: 0, cacheWrite: 0, output: random.between(10, 60) };
    yield { line: record(random, time, { system, messages: [{ role: 'user', content }] }, usage), usage, broke: false };
  }
}

/** Questions about a few long documents: one message, whose large first block repeats and whose second does not. */
export function* questions(random) {
  const documents = Array.from({ length: 6 }, () => ({ text: random.text(random.between(100_000, 400_000)) }));
  for (let time = START; ; time += 1000) {
    const document = random.pick(documents);
    const [question, size, warm] = [random.text(200), tokens(document.text), time < document.expires];
    document.expires = time + 5 * 60_000;
    const content = [
      { type: 'text', text: document.text, cache_control: { type: 'ephemeral' } },
      { type: 'text', text: question },
    ];
    const usage = {
      input: size + tokens(question),
      cacheRead: warm ? size : 0,
      cacheWrite: warm ? 0 : size,
      output: 100,
    };
    const line = record(random, time, { messages: [{ role: 'user', content }] }, usage);
    yield { line, usage, broke: warm ? false : undefined };
  }
}

/** Short questions under one long system prompt, which is a plain string. */
export function* instructed(random) {
  const { responses } = apis;
  const system = random.text(50_000);
  for (let time = START; ; time += 1000) {
    const content = random.text(200);
    const input = tokens(system + content);
    const cacheRead = time === START ? 0 : tokens(system) - (tokens(system) % responses.step);
    const request = { model: responses.model, instructions: system, input: content };
    const counts = { input_tokens: input, input_tokens_details: { cached_tokens: cacheRead }, output_tokens: 10 };
    const response = { id: `resp_${random.id()}`, output: [], usage: counts };
    const line = JSON.stringify({ timestamp: time, url: responses.url, request, response });
    yield { line, usage: { input, cacheRead, cacheWrite: 0, output: 10 }, broke: false };
  }
}
