/** Holds a conversation of 100 calls with three SDKs loaded, and prints the CPU time of a call in ms. */
import Anthropic from '@anthropic-ai/sdk';
import '@google/genai';
import 'openai';

const client = new Anthropic({ baseURL: process.argv[2], apiKey: 'none' });
const messages = [];
const before = process.cpuUsage();
for (let turn = 0; turn < 100; turn++) {
  messages.push({ role: 'user', content: `Question ${turn}. ${'word '.repeat(100)}` });
  await client.messages.create({ model: 'claude-opus-5-5', max_tokens: 9, messages });
  messages.push({ role: 'assistant', content: 'OK' });
}
const { user, system } = process.cpuUsage(before);
console.log((user + system) / 1000 / 100);
