// An on-call agent for an online shop. It works through one morning's messages.

import { callModel } from './anthropic.mjs';
import { systemPrompt } from './prompt.mjs';
import { inbox } from './shop.mjs';
import { runTool, toolDefinitions } from './tools.mjs';

async function answer(messages, incident) {
  const tools = toolDefinitions();
  for (;;) {
    const reply = await callModel({
      model: 'claude-opus-5-5',
      max_tokens: 4096,
      cache_control: { type: 'ephemeral' },
      tools,
      system: systemPrompt(incident),
      messages,
    });
    messages.push({ role: 'assistant', content: reply.content });
    const use = reply.content.find((block) => block.type === 'tool_use');
    if (!use) return reply.content[0].text;
    const result = await runTool(use.name, use.input);
    messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id: use.id, content: result }] });
  }
}

for (const { questions, incident } of inbox) {
  const messages = [];
  for (const question of questions) {
    messages.push({ role: 'user', content: question });
    console.log(`> ${question}\n${await answer(messages, incident)}\n`);
  }
}
