import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { Usage } from '../providers/call';
import { usageOf } from '../providers/usage';
import { toTime } from './time';
import type { Format } from './types';

/** The document that `opencode export` prints for one session. It has no system prompt and no tools, so usage only. */
export const opencode: Format = {
  name: 'opencode export',
  recognises: ({ info, messages }) =>
    Array.isArray(messages) && asString(asObject(info)?.id)?.startsWith('ses') === true,
  open: (_file, out) => ({
    read(record, place) {
      const session = asObject(record.info) ?? {};
      let previous: JsonObject | undefined;
      let part = 0;
      for (const message of asArray(record.messages).filter(isObject)) {
        const reply = asObject(message.info) ?? {};
        if (reply.role !== 'assistant') continue;
        for (const [index, step] of stepsOf(message, reply).entries()) {
          const usage = stepUsage(asObject(step.tokens) ?? {});
          if (!usage) continue;
          const call = {
            key: `opencode:${asString(reply.id)}:${index}`,
            time: toTime(asObject(reply.time)?.created),
            // The call that writes a summary has a prompt of its own.
            conversation: `${asString(session.id)}${reply.summary === true ? '/summary' : ''}`,
            title: asString(session.title),
            side: session.parentID !== undefined || reply.summary === true,
            compacted: previous?.summary === true,
            changedSetting: changedSetting(previous, reply),
            model: asString(reply.modelID),
            provider: asString(reply.providerID),
            usage,
          };
          out.call(call, place, part++);
          previous = reply;
        }
      }
    },
  }),
};

/** Each agent has its own prompt and tools, and a variant sets the reasoning effort. */
function changedSetting(previous: JsonObject | undefined, reply: JsonObject): string | undefined {
  if (!previous || previous.summary === true || reply.summary === true) return undefined;
  return ['agent', 'variant'].find((setting) => previous[setting] !== reply[setting]);
}

/** A reply may take several calls, each of which ends in a part with its own counts. */
function stepsOf(message: JsonObject, reply: JsonObject): JsonObject[] {
  const steps = asArray(message.parts)
    .filter(isObject)
    .filter(({ type }) => type === 'step-finish');
  return steps.length > 0 ? steps : [reply];
}

/** `input` leaves out the cache's counts. The total shows whether `output` leaves out the reasoning. */
function stepUsage(tokens: JsonObject): Usage | undefined {
  const cache = asObject(tokens.cache);
  const counts = [tokens.input, cache?.read, cache?.write, tokens.output, tokens.reasoning, tokens.total];
  const [uncached = 0, cacheRead = 0, cacheWrite = 0, output = 0, reasoning = 0, total] = counts.map(asCount);
  const input = uncached + cacheRead + cacheWrite;
  if (input === 0) return undefined;
  return usageOf({ input, cacheRead, cacheWrite, output: total === input + output ? output : output + reasoning });
}
