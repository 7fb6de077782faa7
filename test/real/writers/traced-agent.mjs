/** A four-turn chat with a clock in its system prompt, traced by the library that the first argument names. */
import { createAnthropic } from '@ai-sdk/anthropic';
import { LegacyOpenTelemetry, OpenTelemetry } from '@ai-sdk/otel';
import Anthropic from '@anthropic-ai/sdk';
import { AnthropicInstrumentation } from '@arizeai/openinference-instrumentation-anthropic';
import { OpenAIInstrumentation } from '@arizeai/openinference-instrumentation-openai';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { generateText, registerTelemetry, streamText } from 'ai';
import OpenAI from 'openai';

const [library, mode] = process.argv.slice(2);
const stream = mode === 'streamed';
const tracing = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(new OTLPTraceExporter())] });
tracing.register();

const model = 'claude-sonnet-4-6';
const drain = async (reply) => (stream ? Array.fromAsync(await reply) : reply);

function anthropicSdk() {
  const client = new Anthropic();
  return (system, messages) =>
    drain(
      client.messages.create({ model, max_tokens: 99, cache_control: { type: 'ephemeral' }, system, messages, stream }),
    );
}

function aiSdk(telemetry) {
  registerTelemetry(telemetry);
  const provider = createAnthropic({ baseURL: `${process.env.ANTHROPIC_BASE_URL}/v1` });
  const providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } };
  return (instructions, messages) => {
    const options = { model: provider(model), instructions, messages, providerOptions };
    return stream ? streamText(options).consumeStream() : generateText(options);
  };
}

const libraries = {
  'anthropic-sdk': () => anthropicSdk(),
  'openinference-anthropic': () => {
    new AnthropicInstrumentation().manuallyInstrument(Anthropic);
    return anthropicSdk();
  },
  'openinference-openai': () => {
    new OpenAIInstrumentation().manuallyInstrument(OpenAI);
    const client = new OpenAI();
    const streaming = stream && { stream, stream_options: { include_usage: true } };
    return (content, messages) =>
      drain(
        client.chat.completions.create({
          model: 'gpt-4.1',
          messages: [{ role: 'system', content }, ...messages],
          ...streaming,
        }),
      );
  },
  'ai-sdk': () => aiSdk(new OpenTelemetry()),
  'ai-sdk-legacy': () => aiSdk(new LegacyOpenTelemetry()),
};

const ask = libraries[library]();
const rules = 'Answer briefly, and name the source of each figure that you give. '.repeat(300);
const messages = [];
for (const minute of ['00', '00', '01', '02']) {
  messages.push({ role: 'user', content: `Question ${messages.length}` });
  await ask(`It is 2026-12-01T09:${minute}:00Z now. ${rules}`, messages);
  messages.push({ role: 'assistant', content: 'OK' });
}
await tracing.shutdown();
