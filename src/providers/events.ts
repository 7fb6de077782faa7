/** Turns a response into events. A log may hold a body, a list of events, server-sent events or lines of JSON. */

import { createParser } from 'eventsource-parser';
import { asArray, isObject, type JsonObject, tryParse } from '../common/json';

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
  // The last event counts even if the stream ended before its blank line.
  parser.feed(`${stream}\n\n`);
  return events.filter(isObject);
}

/** Quotes inside a JSON string are escaped, so the text of a reply cannot match these. */
const countsField = /"(usage|usageMetadata|timings|meta_info|amazon-bedrock-invocationMetrics)"\s*:\s*\{/;
const errorField = /"error"\s*:\s*[{"]/;

/**
 * The events that say how a call went: the first, and those from the last usage on. Most of a stream is text, which
 * takes far longer to parse than to pass over. A stream that is not laid out in the usual way is parsed whole.
 */
export function summaryEventsOf(response: unknown): JsonObject[] {
  if (typeof response !== 'string' || isJsonText(response)) return eventsOf(response);
  const ending = endingOf(response);
  if (!ending) return serverSentEvents(response);
  // The last event of a Responses stream repeats all that the first one said.
  if (ending.start === 0 || isObject(ending.events[0]?.response)) return ending.events;
  const firstUsage = response.search(countsField);
  const isEarly = firstUsage >= 0 && firstUsage < ending.start;
  const openingEnd = response.indexOf('\n', isEarly ? firstUsage : response.indexOf('data:'));
  const opening = serverSentEvents(response.slice(0, Math.min(openingEnd < 0 ? Infinity : openingEnd, ending.start)));
  return opening.length > 0 ? [...opening, ...ending.events] : serverSentEvents(response);
}

/** The events with counts or an error, from the last that has usage on, and where the first of them starts. */
function endingOf(stream: string): { events: JsonObject[]; start: number } | undefined {
  const events: JsonObject[] = [];
  let start = stream.length;
  for (let end = start; end > 0; ) {
    const lineStart = stream.lastIndexOf('\n', end - 1) + 1;
    const line = stream.slice(lineStart, end);
    end = lineStart - 1;
    const counts = countsField.exec(line)?.[1];
    if (!counts && !errorField.test(line)) continue;
    const event = line.startsWith('data:') ? tryParse(line.slice('data:'.length)) : undefined;
    // After a fallback to another model, the bill depends on events in the middle of the stream.
    if (!isObject(event) || line.includes('"fallback_message"')) return undefined;
    events.push(event);
    start = lineStart;
    if (counts && counts !== 'amazon-bedrock-invocationMetrics') break;
  }
  return { events: events.reverse(), start };
}
