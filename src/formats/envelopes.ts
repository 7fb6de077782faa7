/** Records that come wrapped in another: a list on one line, a page of an API, a CloudWatch event, a bundle. */

import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import type { WeakLast } from '../common/memo';
import type { LogFile, Place } from '../log/types';
import { unwrappedObject } from './values';

const LIST_FIELDS = ['observations', 'data', 'requests', 'events', 'logEvents'];

/** The records inside a value that is itself no record, if it has any. */
export function recordsIn(value: unknown): readonly unknown[] | undefined {
  if (Array.isArray(value)) return value.some(isObject) ? value : undefined;
  if (!isObject(value)) return undefined;
  if (value.__claude_tap_compact_trace__) return unbundle(value);
  const message = inCloudWatchEvent(value);
  if (message !== value) return [message];
  const list = LIST_FIELDS.map((field) => asArray(value[field])).find((items) => items.some(isObject));
  // Langfuse names the session on the trace alone.
  const sessionId = asString((asObject(value.trace) ?? value).sessionId);
  return list?.map((item) => (sessionId && isObject(item) ? { sessionId, ...item } : inCloudWatchEvent(item)));
}

function inCloudWatchEvent(event: unknown): unknown {
  const message = isObject(event) ? asString(event.message ?? event['@message']) : undefined;
  return unwrappedObject(message) ?? event;
}

/** claude-tap's compact export holds each repeated part once, and lists where each record refers to one. */
function unbundle(bundle: JsonObject): unknown[] {
  const blobs = asObject(bundle.blobs) ?? {};
  const restore = (value: unknown, depth: number): unknown => {
    if (depth === 0 || typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => restore(item, depth - 1));
    const hash = asString(asObject(asObject(value)?.__claude_tap_blob_ref__)?.hash);
    if (hash !== undefined) return asObject(blobs[hash])?.payload;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, restore(part, depth - 1)]));
  };
  // The deepest references are at /request/body/messages/N.
  return asArray(bundle.records).map((entry) => restore(asObject(entry)?.record ?? entry, 5));
}

/** The records of the envelope that was read last. One document may hold thousands of calls. */
export type LastEnvelope = WeakLast<Place, readonly unknown[]>;

interface InnerPlace extends Place {
  readonly outer: Place;
  readonly index: number;
  readonly last: LastEnvelope;
}

export function placeIn(outer: Place, index: number, last: LastEnvelope): InnerPlace {
  return { line: outer.line, offset: outer.offset + index, length: outer.length, outer, index, last };
}

export function isInner(place: Place): place is InnerPlace {
  return 'outer' in place;
}

/** Reads a record again, wrapped or not. */
export function recordAt(file: LogFile, place: Place): JsonObject | undefined {
  if (!isInner(place)) return asObject(file.recordAt(place));
  const { outer, index, last } = place;
  return asObject(last.get(outer, () => recordsIn(file.recordAt(outer)) ?? [])[index]);
}
