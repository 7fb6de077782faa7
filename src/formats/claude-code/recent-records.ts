import type { JsonObject } from '../../common/json';
import type { LogFile, Place } from '../../log/types';
import { recordAt } from '../envelopes';

/** A message is needed twice just after it was read: to check its hash, and to build the request. */
const recent = new Map<Place, JsonObject>();
const MAX_RECENT = 32;

export function remember(place: Place, record: JsonObject): void {
  recent.set(place, record);
  if (recent.size > MAX_RECENT) recent.delete(recent.keys().next().value as Place);
}

/** A record of a transcript, from memory if it is among the latest of all files. */
export function recentRecord(file: LogFile, place: Place): JsonObject | undefined {
  const known = recent.get(place);
  if (known) return known;
  const record = recordAt(file, place);
  if (record) remember(place, record);
  return record;
}
