/** Records that come wrapped in another: a list on one line, a page of an API, a CloudWatch event, a bundle. */

import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import { WeakLast } from '../common/memo';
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

interface InnerPlace extends Place {
  readonly outer: Place;
  readonly index: number;
}

export function placeIn(outer: Place, index: number): Place {
  const place: InnerPlace = { line: outer.line, offset: outer.offset + index, length: outer.length, outer, index };
  return place;
}

/** The last value read: one document may hold thousands of calls. */
const last = new WeakLast<Place, readonly unknown[]>();

/** Reads a record again, wrapped or not. */
export function recordAt(file: LogFile, place: Place, skim?: (bytes: Buffer) => unknown): JsonObject | undefined {
  if (!('outer' in place)) return asObject(file.recordAt(place, skim));
  const { outer, index } = place as InnerPlace;
  return asObject(last.get(outer, () => recordsIn(file.recordAt(outer)) ?? [])[index]);
}
