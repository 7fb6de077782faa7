/** For each JavaScript snippet: a program with `PASTE` where a user would put it, and what the requests must show. */
import { expect } from 'vitest';
import { type Case, endsWithBreakpoint, fix, has, neverCut, opensInput, option, sameTools, seldomCut } from './support';

const COMMON = `const [staticText, conversationId] = ['Be brief.', 'chat-7'];
const instructions = staticText;
const history = [{ role: 'user', content: 'Hello' }];
const long = (turn) => \`Turn \${turn}. \${'The parcel is at the depot. '.repeat(400)}\`;
`;
const [CLAUDE, BEDROCK] = ["'claude-sonnet-4-6'", "'us.anthropic.claude-sonnet-4-6'"];

const anthropic = `import Anthropic from '@anthropic-ai/sdk';
await new Anthropic().messages.create({ model: ${CLAUDE}, max_tokens: 9, messages: history,\nPASTE,\n});`;
const openAi = (model) => `import OpenAI from 'openai';
await new OpenAI().responses.create({ model: '${model}', input: history,\nPASTE,\n});`;
const converse = (
  before,
  messages,
) => `import { BedrockRuntimeClient, ConverseCommand } from '@aws-sdk/client-bedrock-runtime';
import { NodeHttpHandler } from '@smithy/node-http-handler';
const messages = [{ role: 'user', content: [{ text: 'Hello' }] }];
${before}
const client = new BedrockRuntimeClient({ region: 'us-east-1', requestHandler: new NodeHttpHandler() });
await client.send(new ConverseCommand({ modelId: ${BEDROCK}, messages: ${messages} }));`;
const shuffledTools = `import OpenAI from 'openai';
const all = [{ type: 'function', name: 'pay' }, { type: 'web_search' }, { type: 'function', name: 'find' }];
for (const tools of [[...all], all.toReversed()]) {\nPASTE
  await new OpenAI().responses.create({ model: 'gpt-5', input: history, tools });
}`;

const AI = `import { generateText, tool } from 'ai';
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { openai } from '@ai-sdk/openai';
import { z } from 'zod';
const claude = createAnthropic({ baseURL: process.env.UPSTREAM + '/v1' })(${CLAUDE});
const bedrock = createAmazonBedrock({ region: 'us-east-1', baseURL: process.env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME });
`;
const generate = (model, rest = '\nPASTE,\n') =>
  `${AI}await generateText({ model: ${model}, messages: history, ${rest} });`;
const aiTools = `${AI}const [pay, find] = ['Pays', 'Finds'].map((description) => tool({ description, inputSchema: z.object({}) }));
for (const tools of [{ pay, find }, { find, pay }]) await generateText({ model: claude, messages: history, tools, SORTED\nPASTE,\n});`;

const mastra = (agent, turns = 1, between = '') => `${AI}import { Agent } from '@mastra/core/agent';
import { InMemoryStore } from '@mastra/core/storage';
import { Memory } from '@mastra/memory';
const storage = new InMemoryStore();
const agent = new Agent({ id: 'a', name: 'a', instructions, model: claude, ${agent} });
for (let turn = 0; turn < ${turns}; turn++) {
  await agent.generate(long(turn), { memory: { thread: 't', resource: 'r' } });
  ${between}
}`;
const mastraOptions = (turns, between?) =>
  mastra('memory: new Memory({ storage, options: {\nPASTE,\n} })', turns, between);
const remember =
  "await (await agent.getMemory()).updateWorkingMemory({ threadId: 't', resourceId: 'r', workingMemory: `Parcels: ${turn}` });";
const keepsSystem = (sent) => expect(new Set(sent.map(({ system }) => JSON.stringify(system))).size).toBe(1);

const agents = (
  model,
  rest = '\nPASTE,\n',
  last = "await run(agent, 'Hello');",
) => `import { Agent, run, system, tool } from '@openai/agents';
import { z } from 'zod';
const tools = [tool({ name: 'find', description: 'Finds', parameters: z.object({}), execute: () => 'ok' })];
const agent = new Agent({ name: 'a', model: '${model}', tools, ${rest} });
${last}`;

const LANGCHAIN = `import { anthropicPromptCachingMiddleware, bedrockPromptCachingMiddleware, ClearToolUsesEdit, contextEditingMiddleware, createAgent, summarizationMiddleware } from 'langchain';
import { ChatAnthropic } from '@langchain/anthropic';
import { ChatBedrockConverse } from '@langchain/aws';
import { BedrockRuntimeClient } from '@aws-sdk/client-bedrock-runtime';
import { NodeHttpHandler } from '@smithy/node-http-handler';
const claude = new ChatAnthropic({ model: ${CLAUDE} });
const client = new BedrockRuntimeClient({ region: 'us-east-1', requestHandler: new NodeHttpHandler() });
const bedrock = new ChatBedrockConverse({ model: ${BEDROCK}, region: 'us-east-1', client });
`;
const langchain = (model, rest = '\nPASTE,\n', turns = 1) => `${LANGCHAIN}const model = ${model};
const agent = createAgent({ model, tools: [], ${rest} });
let messages = [];
for (let turn = 0; turn < ${turns}; turn++) {
  const id = 'call_' + turn;
  const call = { role: 'assistant', content: '', tool_calls: [{ id, name: 'find', args: {} }] };
  const result = { role: 'tool', tool_call_id: id, name: 'find', content: long(turn) };
  ({ messages } = await agent.invoke({ messages: [...messages, ...history, call, result] }));
}`;

const twelveHours = has({ prompt_cache_options: { ttl: '12h' } });
const oneDay = has({ prompt_cache_retention: '24h' });
const keyed = has({ prompt_cache_key: 'chat-7' });

const cases: Case[] = [
  [fix('API', 'no-breakpoint', 'anthropic'), anthropic, endsWithBreakpoint()],
  [fix('API', 'ttl-expired', 'anthropic'), anthropic, endsWithBreakpoint('1h')],
  [fix('API', 'no-breakpoint', 'bedrock'), converse('PASTE', 'marked'), endsWithBreakpoint()],
  [
    fix('API', 'ttl-expired', 'bedrock'),
    converse('messages[0].content.push({\nPASTE\n});', 'messages'),
    endsWithBreakpoint('1h'),
  ],
  [fix('API', 'never-cached', 'responses'), openAi('gpt-5.6'), opensInput(true)],
  [fix('API', 'ttl-expired', 'responses'), openAi('gpt-5.6'), twelveHours],
  [fix('API', 'ttl-expired', 'chat'), openAi('gpt-5'), oneDay],
  [fix('API', 'cache-key', 'responses'), openAi('gpt-5'), keyed],
  [fix('API', 'tools-reordered', 'responses'), shuffledTools, sameTools],

  [fix('AI SDK', 'no-breakpoint', 'anthropic'), generate('claude'), endsWithBreakpoint()],
  [
    fix('AI SDK', 'ttl-expired', 'anthropic'),
    generate('claude', 'providerOptions: { anthropic: {\nPASTE\n} }'),
    endsWithBreakpoint('1h'),
  ],
  [
    fix('AI SDK', 'no-breakpoint', 'bedrock'),
    generate(`bedrock(${BEDROCK})`, 'messages: [{ ...history[0],\nPASTE\n}]'),
    endsWithBreakpoint(),
  ],
  [fix('AI SDK', 'never-cached', 'responses'), generate("openai('gpt-5.6')"), opensInput(true)],
  [
    fix('AI SDK', 'never-cached', 'chat'),
    generate("openai.chat('gpt-5.6')"),
    ([{ messages }]) => opensInput(true)([{ input: messages }]),
  ],
  [fix('AI SDK', 'ttl-expired', 'responses'), generate("openai('gpt-5.6')"), twelveHours],
  [fix('AI SDK', 'cache-key', 'responses'), generate("openai('gpt-5')"), keyed],
  [fix('AI SDK', 'tools-reordered', 'anthropic'), aiTools.replace('SORTED', ''), sameTools],
  [option('AI SDK', 'activeTools'), aiTools.replace('SORTED', "toolOrder: ['find', 'pay'],"), sameTools],

  [
    fix('Mastra', 'no-breakpoint', 'anthropic'),
    mastra('memory: new Memory({ storage }),\nPASTE,\n'),
    endsWithBreakpoint(),
  ],
  [
    option('Mastra', 'workingMemory'),
    mastraOptions(3, remember),
    (sent) => {
      keepsSystem(sent);
      expect(JSON.stringify(sent.at(-1).messages)).toContain('Parcels: 1');
    },
  ],
  [option('Mastra', 'semanticRecall'), mastraOptions(3), keepsSystem],
  [option('Mastra', 'lastMessages'), mastraOptions(45), neverCut],
  [option('Mastra', 'Memory'), mastra('memory: new Memory({ storage,\nPASTE,\n})', 45), neverCut],

  [fix('Agents SDK', 'ttl-expired', 'responses'), agents('gpt-5.6'), twelveHours],
  [fix('Agents SDK', 'ttl-expired', 'chat'), agents('gpt-5'), oneDay],
  [option('Agents SDK', 'toolChoice'), agents('gpt-5'), has({ tool_choice: 'auto' })],
  [option('Agents SDK', 'instructions'), agents('gpt-5.6', '', 'PASTE'), opensInput(false)],

  [fix('LangChain', 'no-breakpoint', 'anthropic'), langchain('claude'), endsWithBreakpoint()],
  [fix('LangChain', 'no-breakpoint', 'bedrock'), langchain('bedrock'), endsWithBreakpoint()],
  [
    fix('LangChain', 'ttl-expired', 'anthropic'),
    langchain('claude', 'middleware: [\nPASTE\n]'),
    endsWithBreakpoint('1h'),
  ],
  [option('LangChain', 'trimMessages'), langchain('claude', undefined, 56), seldomCut],
  [
    option('LangChain', 'ClearToolUsesEdit'),
    langchain('claude', 'middleware: [contextEditingMiddleware({ edits: [\nPASTE\n] })]', 56),
    seldomCut,
  ],
];

export const javascriptCases = cases.map(([snippet, program, check]) => ({
  set: 'node-sdks',
  command: ['node', 'main.mjs'],
  code: snippet.javascript,
  program: COMMON + program,
  check,
}));
