import { expect, test } from 'vitest';
import { blameIn, blameMarked, edits, hasTools, queryOf, settingChange, withoutText } from './support';

const truncated = queryOf('history-truncated', '«hello|later»', { path: '/messages/0/content', tier: 'messages' });
const cleared = edits(
  'tool',
  'a long result of a tool, which the framework takes out of the history later on',
  '[cleared]',
);
const [toolAdded, unmarked] = [
  hasTools(['read'], ['read', 'send']),
  withoutText('no-breakpoint', { api: 'anthropic' }),
];
const rerouted = settingChange('model-changed', 'model', 'gpt-4o', 'gpt-4.1');

// HERE marks the right line. The last column is a part of the fix, or undefined where the row has none.
test.each([
  [
    'LangChain',
    queryOf(
      'system-changed',
      'Sort each support ticket.\n«|Ticket from a customer: The engineer never came.\nThe right queue is: visits\n»Rules follow.',
    ),
    'a.py',
    'from langchain_core.prompts import FewShotPromptTemplate\nlayout = PromptTemplate.from_template("Ticket from a customer: {ticket}\\nThe right queue is: {queue}")\nchain = FewShotPromptTemplate(example_prompt=layout,\n    example_selector=selector,  # HERE\n) | model\nchain.invoke({"ticket": text})',
    'example_selector',
  ],
  [
    'LangChain',
    unmarked,
    'a.ts',
    "import { createAgent, anthropicPromptCachingMiddleware } from 'langchain';\ncreateAgent({ model, tools, middleware: [anthropicPromptCachingMiddleware({\n  minMessagesToCache: 10, // HERE\n})] });",
    'minMessagesToCache',
  ],
  [
    'LiteLLM',
    rerouted,
    'a.py',
    'from litellm import Router\nrouter = Router(model_list=[{"model_name": "auto", "litellm_params": {\n    "complexity_router_config": {"tiers": TIERS},  # HERE\n}}])\nrouter.completion(model="auto", messages=log)',
    'complexity_router_config',
  ],
  [
    'the AI SDK',
    withoutText('history-edited', { lacksReasoning: true }),
    'a.ts',
    "import { streamText } from 'ai';\nstreamText({ model, messages, providerOptions: { anthropic: {\n  sendReasoning: false, // HERE\n} } });",
    'sendReasoning',
  ],
  [
    'Mastra',
    truncated,
    'a.ts',
    "import { Agent } from '@mastra/core/agent';\nconst memory = new Memory({ options: {\n  lastMessages: 6, // HERE\n} });\nnew Agent({ model, instructions, memory });",
    'atMaxRemoveTokens',
  ],
  [
    'Mastra',
    cleared,
    'a.ts',
    "import { Agent } from '@mastra/core/agent';\nimport { ToolCallFilter } from '@mastra/core/processors';\nnew Agent({ model, instructions,\n  inputProcessors: [new ToolCallFilter()], // HERE\n});",
    'ToolCallFilter',
  ],
  [
    'LangChain',
    truncated,
    'a.py',
    'from langchain_core.prompts import MessagesPlaceholder\nchain = ChatPromptTemplate([MessagesPlaceholder("history",\n    n_messages=6,  # HERE\n)]) | model\nchain.invoke({"history": log})',
    'n_messages',
  ],
  [
    'the AI SDK',
    toolAdded,
    'a.ts',
    "import { streamText } from 'ai';\nstreamText({ model, messages, tools,\n  prepareStep: ({ stepNumber }) => ({\n    activeTools: PHASES[stepNumber], // HERE\n  }),\n});",
    'activeTools',
  ],
  [
    'the AI SDK',
    unmarked,
    'a.ts',
    "import { generateText } from 'ai';\ngenerateText({ model, messages }); // HERE",
    'providerOptions: { anthropic: { cacheControl',
  ],
  [
    'LangChain',
    toolAdded,
    'a.py',
    'from langchain.agents import create_agent\nfrom langchain.agents.middleware import LLMToolSelectorMiddleware\nagent = create_agent(model=m, tools=t, middleware=[\n    LLMToolSelectorMiddleware(max_tools=2),  # HERE\n])',
    'LLMToolSelectorMiddleware',
  ],
  [
    'LangChain',
    unmarked,
    'a.py',
    'from langchain.agents import create_agent\nagent = create_agent(model=m, tools=t)  # HERE\nagent.invoke({"messages": log})',
    'AnthropicPromptCachingMiddleware()',
  ],
  [
    'the OpenAI Agents SDK',
    cleared,
    'a.py',
    'from agents import Runner, RunConfig\nfrom agents.extensions import ToolOutputTrimmer\nconfig = RunConfig(\n    call_model_input_filter=ToolOutputTrimmer(recent_turns=2),  # HERE\n)\nRunner.run(agent, log, run_config=config)',
    'ToolOutputTrimmer',
  ],
  [
    'the OpenAI Agents SDK',
    toolAdded,
    'a.py',
    'from agents import Agent, function_tool\n@function_tool(is_enabled=is_urgent)  # HERE\ndef send():\n    return "ok"\nagent = Agent(name="a", model=m, tools=[send])',
    'is_enabled',
  ],
  [
    'Pydantic AI',
    rerouted,
    'a.py',
    'from pydantic_ai import Agent\nfrom pydantic_ai.models.fallback import FallbackModel\nmodel = FallbackModel(a, b)  # HERE\nagent = Agent(model, instructions=RULES)',
    'FallbackModel',
  ],
  [
    'Pydantic AI',
    truncated,
    'a.py',
    'from pydantic_ai import Agent\ndef recent(messages):\n    return messages[-6:]  # HERE\nagent = Agent("openai:gpt-4o", instructions=RULES, capabilities=[ProcessHistory(recent)])',
    undefined,
  ],
  [
    'Pydantic AI',
    unmarked,
    'a.py',
    'from pydantic_ai import Agent\nagent = Agent("anthropic:claude-sonnet-4-6", instructions=RULES)  # HERE',
    'anthropic_cache=True',
  ],
  [
    'LiteLLM',
    rerouted,
    'a.py',
    'from litellm import Router\nrouter = Router(model_list=MODELS)  # HERE\nrouter.completion(model="chat", messages=log)',
    'prompt_caching',
  ],
  [
    'the Anthropic API',
    unmarked,
    'a.py',
    'client.messages.create(model=M, messages=log)  # HERE',
    'cache_control={"type": "ephemeral"}',
  ],
])('case %#, of %s', async (tool, query, file, source, code) => {
  const { at, right, fix } = await blameMarked({ [file]: source }, query);
  expect(right).toContain(at?.split(' ')[0]);
  expect(fix).toEqual(code && expect.objectContaining({ tool, code: expect.stringContaining(code) }));
});

test('an option that is off, or is of another agent, is not blamed', async () => {
  const source =
    "import { Agent } from '@mastra/core/agent';\nconst other = new Memory({ options: { lastMessages: 2 } });\nnew Agent({ model, instructions, memory: make({ lastMessages: false }) });";
  expect((await blameIn({ 'a.ts': source }, truncated)).kind).toBe('call');
});

test('never advises what the program does already', async () => {
  const source =
    "import { createAgent, anthropicPromptCachingMiddleware } from 'langchain';\ncreateAgent({ model, tools, middleware: [anthropicPromptCachingMiddleware()] });";
  expect((await blameIn({ 'a.ts': source }, unmarked)).fix).toBeUndefined();
});

test('a pause has no line, and a longer lifetime is advised only where it pays', async () => {
  const files = { 'a.py': 'client.messages.create(model=M, messages=log, cache_control={"type": "ephemeral"})' };
  const expired = withoutText('ttl-expired', { api: 'anthropic' });
  expect(await blameIn(files, { ...expired, wantsLongerLifetime: true })).toMatchObject({
    all: [],
    fix: { code: expect.stringContaining('"ttl": "1h"') },
  });
  expect((await blameIn(files, expired)).fix).toBeUndefined();
});

test('the user of an agent tool gets its setting, and none of the workspace’s code', async () => {
  const files = { 'a.py': 'client.messages.create(model=M, messages=log, tools=[t for t in ALL if t.on])' };
  expect(await blameIn(files, { ...toolAdded, agentTool: 'claude-code' })).toMatchObject({
    all: [],
    fix: { code: expect.stringContaining('ENABLE_TOOL_SEARCH') },
  });
});
