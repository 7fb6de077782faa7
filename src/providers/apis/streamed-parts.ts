import { asCount, asString, type JsonObject, tryParse } from '../../common/json';

type StreamedPart = Record<string, unknown>;

/** Puts together the parts of a reply from a stream's deltas, each of which names its part by an index. */
export class StreamedParts {
  /** A map, as a log's index may be any number. */
  private readonly parts = new Map<number, StreamedPart>();

  /** The part at an index. A new part starts as a copy of `start`, since parsed records must not be changed. */
  at(index: unknown, start?: JsonObject): StreamedPart {
    const key = asCount(index) ?? 0;
    const part = this.parts.get(key) ?? { ...start };
    this.parts.set(key, part);
    return part;
  }

  list(): StreamedPart[] {
    return [...this.parts.values()];
  }
}

/** Adds a delta's text to a field of a part. A delta that is not text is ignored. */
export function appendText(part: StreamedPart, key: string, delta: unknown): void {
  if (typeof delta === 'string') part[key] = (asString(part[key]) ?? '') + delta;
}

/** Tool arguments are streamed as JSON text, and sent back as an object. */
export function withParsedJson({ partialJson, ...part }: StreamedPart, key: string): StreamedPart {
  return typeof partialJson === 'string' ? { ...part, [key]: tryParse(partialJson) ?? {} } : part;
}
