import { asObject, asString, type JsonObject } from '../common/json';
import { apis } from './apis';
import { type Block, messageBlocks } from './block';
import { eventsOf, summaryEventsOf } from './events';
import { type Outcome, ResponseReading } from './outcome';
import { usageOf } from './usage';

const unwrappers = apis.flatMap((api) => api.unwrap ?? []);
const eventReaders = apis.flatMap((api) => api.readEvent ?? []);

/** Reads a body, a list of stream events, or the text of either. */
export function outcomeOf(response: unknown): Outcome {
  const reading = new ResponseReading(summaryEventsOf(response));
  const { outcome } = reading;
  for (const event of reading.events) {
    const body = bodyOf(event);
    // Azure's first chunk has an empty id and an empty model.
    outcome.id ||= asString(body.id);
    outcome.model ||= asString(body.model);
    if (body.error || body.type === 'error') outcome.failed = true;
    reading.addCounts(asObject(body.usage));
    for (const readEvent of eventReaders) readEvent(body, reading);
  }
  outcome.usage ??= usageOf(reading.counts, reading);
  return outcome;
}

function bodyOf(event: JsonObject): JsonObject {
  for (const unwrap of unwrappers) {
    const body = unwrap(event);
    if (body) return body;
  }
  return event;
}

/** The blocks that the model wrote, equal to those of a request that sends the reply back unchanged. */
export function replyOf(response: unknown): Block[] {
  const events = eventsOf(response);
  for (const api of apis) {
    const messages = api.reply(events);
    if (messages.length > 0) return messages.flatMap((message) => messageBlocks(message, 'assistant'));
  }
  return [];
}
