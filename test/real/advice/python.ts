/** For each Python snippet: a program with `PASTE` where a user would put it, and what the requests must show. */
import { expect } from 'vitest';
import { type Case, endsWithBreakpoint, fix, has, opensInput, option, sameTools, seldomCut } from './support';

const COMMON = `import asyncio, os, time
static_text = instructions = "Be brief."
conversation_id = "chat-7"
history = [{"role": "user", "content": "Hello"}]
def long(turn): return f"Turn {turn}. " + "The parcel is at the depot. " * 400
`;

const anthropic = (rest = '\nPASTE,\n') => `import anthropic
anthropic.Anthropic().messages.create(model="claude-sonnet-4-6", max_tokens=9, messages=history, ${rest})`;
const openAi = (model, input = 'input=history,') => `import openai
openai.OpenAI().responses.create(model="${model}", ${input}\nPASTE,\n)`;
const converse = (before, messages) => `import boto3
messages = [{"role": "user", "content": [{"text": "Hello"}]}]
${before}
boto3.client("bedrock-runtime").converse(modelId="us.anthropic.claude-sonnet-4-6", messages=${messages})`;
const shuffledTools = `import openai
known = [{"type": "function", "name": "pay"}, {"type": "web_search"}, {"type": "function", "name": "find"}]
for tools in [known[:], known[::-1]]:
    exec('''PASTE''')
    openai.OpenAI().responses.create(model="gpt-5", input=history, tools=tools)`;

const litellm = (model) => `import litellm
litellm.completion(model="${model}", messages=[{"role": "system", "content": static_text}, *history],\nPASTE,\n)`;
/** Two deployments of one model, told apart by their paths. */
const router = `from litellm import Router
def deployment(name):
    return {"model_name": "chat", "litellm_params": {"model": "anthropic/claude-sonnet-4-6", "api_base": os.environ["UPSTREAM"] + name}}
router = Router(model_list=[deployment("/a"), deployment("/b")],\nPASTE,\n)
async def main():
    messages = [{"role": "system", "content": [{"type": "text", "text": long(0), "cache_control": {"type": "ephemeral"}}]}]
    for turn in range(12):
        messages += [*history, {"role": "assistant", "content": "OK"}]
        await router.acompletion(model="chat", messages=messages[:-1])
        await asyncio.sleep(0.3)  # The router learns of a call in the background.
asyncio.run(main())`;

const agents = (
  model,
  rest = '\nPASTE,\n',
  last = 'await Runner.run(agent, "Hello")',
) => `from agents import Agent, ModelSettings, Runner
agent = Agent(name="a", model="${model}", ${rest})
async def main():
    return (\n${last}\n)
asyncio.run(main())`;

const langchain = (rest = '\nPASTE,\n') => `from langchain.agents import create_agent
from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware, SummarizationMiddleware
from langchain_openai import ChatOpenAI
model = ChatOpenAI(model="gpt-4.1")
agent = create_agent(model, ${rest})
messages = []
for turn in range(56):
    call = {"role": "assistant", "content": "", "tool_calls": [{"id": f"call_{turn}", "name": "find", "args": {}}]}
    result = {"role": "tool", "tool_call_id": f"call_{turn}", "content": long(turn)}
    messages = agent.invoke({"messages": [*messages, *history, call, result]})["messages"]`;

const twelveHours = has({ prompt_cache_options: { ttl: '12h' } });
const oneDay = has({ prompt_cache_retention: '24h' });

const casesBySet: Record<string, Case[]> = {
  'python-sdks': [
    [fix('API', 'no-breakpoint', 'anthropic'), anthropic(), endsWithBreakpoint()],
    [fix('API', 'ttl-expired', 'anthropic'), anthropic('cache_control=\nPASTE'), endsWithBreakpoint('1h')],
    [fix('API', 'no-breakpoint', 'bedrock'), converse('PASTE', 'marked'), endsWithBreakpoint()],
    [
      fix('API', 'ttl-expired', 'bedrock'),
      converse('messages[0]["content"].append({\nPASTE\n})', 'messages'),
      endsWithBreakpoint('1h'),
    ],
    [fix('API', 'never-cached', 'responses'), openAi('gpt-5.6', ''), opensInput(true)],
    [fix('API', 'ttl-expired', 'responses'), openAi('gpt-5.6'), twelveHours],
    [fix('API', 'ttl-expired', 'chat'), openAi('gpt-5'), oneDay],
    [fix('API', 'cache-key', 'responses'), openAi('gpt-5'), has({ prompt_cache_key: 'chat-7' })],
    [fix('API', 'tools-reordered', 'responses'), shuffledTools, sameTools],
    [fix('LiteLLM', 'no-breakpoint', 'anthropic'), litellm('anthropic/claude-sonnet-4-6'), endsWithBreakpoint()],
    [
      fix('LiteLLM', 'no-breakpoint', 'bedrock'),
      litellm('bedrock/us.anthropic.claude-sonnet-4-6'),
      endsWithBreakpoint(),
    ],
    [option('LiteLLM', 'Router'), router, (sent) => expect(new Set(sent.map(({ url }) => url)).size).toBe(1)],
  ],
  'python-agents': [
    [fix('Agents SDK', 'ttl-expired', 'responses'), agents('gpt-5.6'), twelveHours],
    [fix('Agents SDK', 'ttl-expired', 'chat'), agents('gpt-5'), oneDay],
    [option('Agents SDK', 'toolChoice'), agents('gpt-5'), has({ tool_choice: 'auto' })],
    [option('Agents SDK', 'instructions'), agents('gpt-5.6', '', 'PASTE'), opensInput(false)],
  ],
  'python-langchain': [
    [option('LangChain', 'trimMessages'), langchain(), seldomCut],
    [
      option('LangChain', 'ClearToolUsesEdit'),
      langchain('middleware=[ContextEditingMiddleware(edits=[\nPASTE\n])]'),
      seldomCut,
    ],
  ],
};

export const pythonCases = Object.entries(casesBySet).flatMap(([set, cases]) =>
  cases.map(([snippet, program, check]) => ({
    set,
    command: ['python', 'main.py'],
    code: snippet.python,
    program: COMMON + program,
    check,
  })),
);
