import type { JsonObject } from '../../common/json';
import type { Usage } from '../call';
import type { FieldPath } from '../field-path';
import type { ResponseReading } from '../outcome';
import type { ReplyWriter } from './reply-writer';

/**
 * One wire format. A log may hold a response without its request, and a gateway may mix formats. So every API is shown
 * every response, and must ignore the shapes that are not its own.
 */
export interface Api {
  name: string;
  /** The cache rules to assume for a model that is not listed. */
  family: 'claude' | 'gemini' | 'generic';
  /** The ends of the paths that take a prompt, without a closing `$`. */
  routes: RegExp;
  recognises(body: JsonObject, url: string): boolean;
  /** Where a request keeps each part of its prompt. The first field that is present is used. */
  tools: FieldPath[];
  system: FieldPath[];
  history: FieldPath[];
  /** The request's field that names the model, if that is not `model`. */
  modelKey?: string;
  /** The id of the stored response or conversation that a request adds to. */
  continuedId?(body: JsonObject): unknown;

  /** The response body that a stream event wraps. */
  unwrap?: (event: JsonObject) => JsonObject | undefined;
  /** Notes what a body or an event says. `id`, `model`, `usage` and `error` are read for all APIs alike. */
  readEvent?: (body: JsonObject, reading: ResponseReading) => void;
  /** The keys, besides `usage`, under which a stream's events hold counts. Only a stream's end is parsed, from such a key on. */
  countsKeys?: string[];
  usage(counts: JsonObject): Usage | undefined;
  /** Notes what else the final counts say, such as a service tier. It is called only if `usage` took them. */
  readCounts?(counts: JsonObject, reading: ResponseReading): void;
  /** The messages that the model wrote, as a later request would send them back. */
  reply(events: readonly JsonObject[]): readonly unknown[];
  /** Writes replies in a replay. Without a writer, a call can get only a reply that was recorded in the same form. */
  writer?: ReplyWriter;
}
