import { asCount, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { LogFile } from '../log/types';
import { usageOf } from '../providers/usage';
import { omitting } from './omissions';
import { readSibling } from './siblings';
import { requestFrom } from './summaries';
import { toTime } from './time';
import type { Format } from './types';
import { asId, unwrapped, unwrappedObject } from './values';

const withoutCuts = omitting(/(\.\.\.|…)? ?\[truncated[^\]\n]*\]$/);
const SIDE_CALL = /subagent|title|summar|progress|categoriz|classif|intent/i;

/** The debug logs of Copilot Chat in VS Code. */
export const copilot: Format = {
  name: 'Copilot Chat debug log',
  recognises: (record) => 'sid' in record && 'ts' in record && isObject(record.attrs),
  tolerates: (record) => 'sid' in record,
  open(file, out) {
    const contentOf = contentReader(file);
    return {
      read(record, place) {
        const attrs = asObject(record.attrs) ?? {};
        const usage = usageOf({ input: attrs.inputTokens, cacheRead: attrs.cachedTokens, output: attrs.outputTokens });
        if (record.type !== 'llm_request' || !usage) return;
        const time = toTime(record.ts);
        const session = asId(record.sid);
        const name = asString(attrs.debugName) ?? '';
        const side = SIDE_CALL.test(name);
        out.call(
          {
            // `responseId` names a whole turn, which may be many calls.
            key: `${session}:${asId(record.spanId)}:${time}`,
            time,
            endTime: time === undefined ? undefined : time + (asCount(record.dur) ?? 0),
            conversation: side ? `${session}/${name}` : session,
            side,
            model: asString(attrs.model),
            request: requestOf(attrs, contentOf, file),
            approximate: true,
            usage,
          },
          place,
        );
      },
    };
  },
};

function requestOf(attrs: JsonObject, contentOf: (name: unknown) => unknown, file: LogFile): JsonObject | undefined {
  // Such a request holds only the newest messages.
  if (unwrappedObject(attrs.requestShape)?.hasPreviousResponseId) return undefined;
  const system = contentOf(attrs.systemPromptFile);
  const tools = contentOf(attrs.toolsFile);
  const request = requestFrom({ model: asString(attrs.model), input: attrs.inputMessages, system, tools }, file);
  return withoutCuts(request, file);
}

/** Reads the system prompts and tool lists that lie beside the log, and keeps the latest few. */
function contentReader(file: LogFile): (name: unknown) => unknown {
  const contents = new Map<unknown, unknown>();
  return (name) => {
    if (contents.size > 4) contents.clear();
    if (contents.get(name) === undefined) contents.set(name, unwrapped(readSibling(file, name)?.content));
    return contents.get(name);
  };
}
