/** What each API needs to write a reply in a replay, whole and as a stream. */

import { asArray, isObject, type JsonObject, tryParse } from '../../common/json';
import type { Usage } from '../call';

/** A reply in no API's terms. */
export interface PlainReply {
  text: string;
  /** `input` is JSON text. */
  calls: { id: string; name: string; input: string }[];
}

export interface ReplyDraft {
  id: string;
  model: string;
  /** In the API's own shape, as a later request would send them back. */
  messages: JsonObject[];
  stop: 'end' | 'tools' | 'length';
  usage: Usage;
}

export interface ReplyWriter {
  idPrefix: string;
  messagesOf(reply: PlainReply): JsonObject[];
  write(draft: ReplyDraft, request: JsonObject): { body: JsonObject; events: JsonObject[] };
}

export const objectsIn = (value: unknown) => asArray(value).filter(isObject);
export const ifText = <T>(text: string, part: T) => (text ? [part] : []);
export const parsedInput = (input: string) => tryParse(input) ?? {};
export const uncached = ({ input, cacheRead, cacheWrite }: Usage) => input - cacheRead - cacheWrite;

/** The counts as Chat Completions and the older Completions give them. */
export function chatUsage({ input, cacheRead, output }: Usage) {
  const details = { cached_tokens: cacheRead };
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: details,
  };
}
