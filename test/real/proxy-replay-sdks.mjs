/**
 * Asks one question through each API with its official SDK, streamed or not, and prints what the SDK understood.
 * Usage: node proxy-replay-sdks.mjs BASE_URL whole|stream API...
 */
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import * as bedrock from '@aws-sdk/client-bedrock-runtime';
import { GoogleGenAI } from '@google/genai';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { generateText, jsonSchema, streamText } from 'ai';
import OpenAI from 'openai';

const [base, mode, ...apis] = process.argv.slice(2);
const stream = mode === 'stream';
const [apiKey, model, content] = ['dummy', 'test-model', 'What is the weather in Oslo?'];
const messages = [{ role: 'user', content }];
const openai = new OpenAI({ apiKey, baseURL: `${base}/v1` });
const google = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: base } });
const aws = new bedrock.BedrockRuntimeClient({
  region: 'us-east-1',
  endpoint: base,
  credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
  requestHandler: new NodeHttpHandler(),
});
const joined = (items, pick) => items.map((item) => pick(item) ?? '').join('');
const parsed = (json) => (json ? JSON.parse(json) : undefined);
const fromBlocks = (blocks) => [joined(blocks, (block) => block.text), blocks.find((block) => block.input)?.input];

/** The AI SDK checks each event against a schema, so it is the strictest reader. */
async function withAiSdk(languageModel) {
  const tools = { weather: { inputSchema: jsonSchema({ type: 'object' }) } };
  const result = await (stream ? streamText : generateText)({ model: languageModel, prompt: content, tools });
  return [await result.text, (await result.toolCalls)[0]?.input];
}

/** Each returns the reply's text, and the input of its tool call. */
const clients = {
  async anthropic() {
    const { messages: api } = new Anthropic({ apiKey, baseURL: base });
    const request = { model, max_tokens: 9, messages };
    return fromBlocks((await (stream ? api.stream(request).finalMessage() : api.create(request))).content);
  },
  async chat() {
    const [api, request] = [openai.chat.completions, { model, messages }];
    const { message } = (await (stream ? api.stream(request).finalChatCompletion() : api.create(request))).choices[0];
    return [message.content, parsed(message.tool_calls?.[0].function.arguments)];
  },
  async responses() {
    const [api, request] = [openai.responses, { model, input: content }];
    const { output } = await (stream ? api.stream(request).finalResponse() : api.create(request));
    return [joined(output, (item) => item.content?.[0].text), parsed(joined(output, (item) => item.arguments))];
  },
  async gemini() {
    const [api, request] = [google.models, { model, contents: content }];
    const chunks = stream
      ? await Array.fromAsync(await api.generateContentStream(request))
      : [await api.generateContent(request)];
    const parts = chunks.flatMap((chunk) => chunk.candidates[0].content.parts);
    return [joined(parts, (part) => part.text), parts.find((part) => part.functionCall)?.functionCall.args];
  },
  async interactions() {
    const reply = await google.interactions.create({ model, input: content, stream });
    if (!stream) return [joined(reply.steps, (step) => step.content?.[0].text), reply.steps.at(-1).arguments];
    const events = await Array.fromAsync(reply);
    return [joined(events, ({ delta }) => delta?.text), parsed(joined(events, ({ delta }) => delta?.arguments))];
  },
  async converse() {
    const request = { modelId: model, messages: [{ role: 'user', content: [{ text: content }] }] };
    if (!stream) {
      const { output } = await aws.send(new bedrock.ConverseCommand(request));
      return fromBlocks(output.message.content.map((block) => block.toolUse ?? block));
    }
    const events = await Array.fromAsync((await aws.send(new bedrock.ConverseStreamCommand(request))).stream);
    const deltas = events.flatMap((event) => event.contentBlockDelta?.delta ?? []);
    return [joined(deltas, (delta) => delta.text), parsed(joined(deltas, (delta) => delta.toolUse?.input))];
  },
  async invoke() {
    const request = { modelId: model, body: JSON.stringify({ anthropic_version: 'bedrock-2023-05-31', messages }) };
    const decode = (bytes) => JSON.parse(Buffer.from(bytes).toString());
    if (!stream) return fromBlocks(decode((await aws.send(new bedrock.InvokeModelCommand(request))).body).content);
    const { body } = await aws.send(new bedrock.InvokeModelWithResponseStreamCommand(request));
    const deltas = (await Array.fromAsync(body)).flatMap(({ chunk }) => decode(chunk.bytes).delta ?? []);
    return [joined(deltas, (delta) => delta.text), parsed(joined(deltas, (delta) => delta.partial_json))];
  },
  aiChat: () => withAiSdk(createOpenAI({ apiKey, baseURL: `${base}/v1` }).chat(model)),
  aiResponses: () => withAiSdk(createOpenAI({ apiKey, baseURL: `${base}/v1` }).responses(model)),
  aiGemini: () => withAiSdk(createGoogleGenerativeAI({ apiKey, baseURL: `${base}/v1beta` })(model)),
};

const results = {};
for (const api of apis) results[api] = await clients[api]().catch(String);
console.log(JSON.stringify(results));
