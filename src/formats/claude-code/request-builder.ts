import { asArray, asCount, asObject, type JsonObject } from '../../common/json';
import { withBreakpoints } from './breakpoints';
import type { HashedPart, MessageSearch, PartReader } from './hashed-parts';
import { LineKind, type TranscriptLines } from './transcript-lines';

/** An `api-request`, with places for its hashes. It holds no text. */
interface ResolvedRequest {
  shape: HashedPart | undefined;
  base: ResolvedRequest | undefined;
  keep: number;
  tail: HashedPart[];
}

/** Rebuilds whole requests from a transcript's lines. It reads the records only as far as the request that is wanted. */
export class RequestBuilder {
  private readonly shapes = new Map<unknown, HashedPart>();
  private readonly messages = new Map<unknown, HashedPart>();
  private readonly requests = new Map<unknown, ResolvedRequest>();
  /** The first line that has not been looked at, and the first that may hold a message that no request has named. */
  private next = 0;
  private unnamedFrom = 0;
  private newestReply = 0;

  constructor(
    private readonly lines: TranscriptLines,
    private readonly parts: PartReader,
  ) {}

  loader(line: number): () => JsonObject | undefined {
    return () => this.build(line);
  }

  private build(line: number): JsonObject | undefined {
    while (this.next <= line) this.resolve(this.next++);
    const record = this.lines.recordAt(line);
    const request = this.requests.get(record?.id);
    const named = request && messagesOf(request);
    const [shape, ...messages] = (request?.shape && named?.length && this.parts.load([request.shape, ...named])) || [];
    if (!record || !shape) return undefined;
    return withBreakpoints({ ...asObject(record.params), ...shape, messages }, asArray(record.cacheControl));
  }

  private resolve(line: number): void {
    const kind = this.lines.kindAt(line);
    if (kind === line) this.newestReply = line;
    if (kind !== LineKind.shape && kind !== LineKind.blob && kind !== LineKind.request) return;
    const [record = {}, place] = [this.lines.recordAt(line), this.lines.placeAt(line)];
    if (kind === LineKind.shape) this.shapes.set(record.shapeHash, { source: { place, field: 'shape' } });
    else if (kind === LineKind.blob) this.messages.set(record.hash, { source: { place, field: 'message' } });
    else {
      this.requests.set(record.id, {
        shape: this.shapes.get(record.shapeHash),
        base: this.requests.get(record.base),
        keep: asCount(record.keep) ?? 0,
        tail: this.partsFor(asArray(record.tail), line),
      });
    }
  }

  /** A message that has no record of its own is among the lines since the last request that had such a message. */
  private partsFor(hashes: readonly unknown[], line: number): HashedPart[] {
    const { messages } = this;
    const missing = [...new Set(hashes)].filter((hash) => !messages.has(hash));
    if (missing.length > 0) {
      const search: MessageSearch = {
        groups: this.lines.messagesIn(this.unnamedFrom, line),
        hashes: missing,
        wanted: [],
      };
      for (const hash of missing) {
        const part = { source: search };
        search.wanted.push(part);
        messages.set(hash, part);
      }
      // The newest reply may still be growing, so it is searched again.
      this.unnamedFrom = Math.max(this.unnamedFrom, this.newestReply);
    }
    return hashes.map((hash) => messages.get(hash) as HashedPart);
  }
}

/** `undefined` if the request keeps messages of a request that the transcript lacks. */
function messagesOf(request: ResolvedRequest): HashedPart[] | undefined {
  const newestFirst: HashedPart[] = [];
  let needed = request.keep + request.tail.length;
  for (let from: ResolvedRequest | undefined = request; needed > 0; from = from.base) {
    if (!from || needed > from.keep + from.tail.length) return undefined;
    for (; needed > from.keep; needed--) newestFirst.push(from.tail[needed - from.keep - 1] as HashedPart);
  }
  return newestFirst.reverse();
}
