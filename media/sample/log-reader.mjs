// The subagent behind ask_log_reader. It reads logs at length, so that the main agent does not have to.

import { callModel } from './anthropic.mjs';
import { systems } from './shop.mjs';

const INSTRUCTIONS = `You read service logs to answer one question for another agent.
Search as often as you need, narrowing the phrase each time. Count lines before you
call something common, and check a second service before you name a culprit.

Each line holds a time, a level, a region, a request id and a message, in that order.
Lines that share a request id belong to one customer request, across services.
A retry keeps the id of its first attempt, so count ids and not lines.
WARN means that the request went on; ERROR means that the customer saw a failure.
Health checks and load tests are already filtered out.

The services are checkout, inventory, payments, tax and mailer. Checkout calls the
other four, so its errors often repeat theirs: follow a request id downstream until
you reach the first service that complains. Clocks differ by up to a second between
regions, so do not infer an order from times that close.

A search returns only the newest lines. When a result is full, treat its count as a
lower bound, and use the times of its first and last lines to estimate a rate.`;

const ANSWER_FORMAT = `Answer in at most five sentences. Lead with the conclusion, then give the counts
behind it and one log line as an example. If the logs cannot answer the question,
say what is missing and which service would have logged it, rather than guess.
Never quote an address, a card number or a session token.`;

const grepLogs = {
  name: 'grep_logs',
  description: 'Return the newest log lines of a service that hold a phrase, oldest first.',
  input_schema: {
    type: 'object',
    properties: {
      service: { type: 'string', description: 'The service whose logs to search.' },
      phrase: { type: 'string', description: 'Exact text to find.' },
    },
    required: ['service', 'phrase'],
  },
};

export async function askLogReader(question) {
  const messages = [{ role: 'user', content: question }];
  for (;;) {
    const reply = await callModel({
      model: 'claude-sonnet-5-5',
      max_tokens: 2048,
      cache_control: { type: 'ephemeral' },
      tools: [grepLogs],
      system: `${INSTRUCTIONS}\n\n${ANSWER_FORMAT}`,
      messages,
    });
    messages.push({ role: 'assistant', content: reply.content });
    const use = reply.content.find((block) => block.type === 'tool_use');
    if (!use) return reply.content[0].text;
    const result = systems.search_logs(use.input);
    messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id: use.id, content: result }] });
  }
}
