/** Turns a response into events. A log may hold a body, a list of events, server-sent events or lines of JSON. */

import { createParser } from 'eventsource-parser';
import { asArray, isObject, type JsonObject, tryParse } from '../common/json';
import { apis } from './apis';

/** Every event of a response. A response that was not streamed is one event. */
export function eventsOf(response: unknown): JsonObject[] {
  if (isObject(response)) return [response];
  if (typeof response !== 'string') return asArray(response).filter(isObject);
  if (!isJsonText(response)) return serverSentEvents(response);
  const whole = tryParse(response);
  return eventsOf(whole ?? response.split('\n').map(tryParse));
}

const isJsonText = (text: string) => /^\s*[[{]/.test(text);

function serverSentEvents(stream: string): JsonObject[] {
  const events: unknown[] = [];
  const parser = createParser({
    onEvent({ data }) {
      const event = tryParse(data);
      if (event !== undefined) events.push(event);
      // Some loggers drop the blank lines between events, which joins their data.
      else if (data.includes('\n')) for (const line of data.split('\n')) events.push(tryParse(line));
    },
  });
  // Trimming removes a byte order mark. The last event counts even if the stream ended before its blank line.
  parser.feed(`${stream.trimStart()}\n\n`);
  return events.filter(isObject);
}

/** Quotes inside a JSON string are escaped, so the text of a reply cannot match this. */
const countsField = new RegExp(
  `"(${['usage', ...apis.flatMap((api) => api.countsKeys ?? [])].join('|')})"\\s*:\\s*\\{`,
);

/**
 * The events of a stream that say how the call went: the first two, and those from the last counts on. Most of a
 * stream is text, which takes far longer to parse than to pass over. A stream in an odd layout is parsed whole.
 */
export function summaryEventsOf(response: unknown): JsonObject[] {
  if (typeof response !== 'string' || isJsonText(response)) return eventsOf(response);
  return quickSummary(response) ?? serverSentEvents(response);
}

function quickSummary(stream: string): JsonObject[] | undefined {
  const line = lastLineWithCounts(stream);
  // With no such line, any event may hold an error, or counts under a rarer name.
  if (!line) return undefined;
  const text = stream.slice(line.start, line.end);
  // After a fallback to another model, the bill depends on events in the middle of the stream.
  if (text.includes('"fallback_message"')) return undefined;
  // The dot matches no carriage return, which ends a line too.
  const counted = tryParse(/^data:(.*)\r?$/.exec(text)?.[1] ?? '');
  if (!isObject(counted)) return undefined;
  const ending = [counted, ...serverSentEvents(stream.slice(line.end))];
  // The last event of a Responses stream repeats all that the first one said.
  if (isObject(counted.response)) return ending;
  const opening = openingEvents(stream.slice(0, line.start));
  if (!opening) return undefined;
  // Anthropic's last counts only complete those of `message_start`.
  const lacksStart = counted.type === 'message_delta' && !opening.some(({ type }) => type === 'message_start');
  return lacksStart ? undefined : [...opening, ...ending];
}

function lastLineWithCounts(stream: string): { start: number; end: number } | undefined {
  for (let end = stream.length; end > 0; ) {
    const start = stream.lastIndexOf('\n', end - 1) + 1;
    if (countsField.test(stream.slice(start, end))) return { start, end };
    end = start - 1;
  }
  return undefined;
}

/** Two, as Azure's first event is empty and a gateway may open with a ping. None if an event has several lines. */
function openingEvents(stream: string): JsonObject[] | undefined {
  let end = stream.startsWith('data:') ? 0 : stream.indexOf('\ndata:');
  for (let i = 0; i < 2 && end >= 0; i++) end = stream.indexOf('\ndata:', end + 1);
  const events = serverSentEvents(end < 0 ? stream : stream.slice(0, end));
  return end < 0 || events.length >= 2 ? events : undefined;
}
