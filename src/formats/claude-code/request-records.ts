import { asArray, asCount, asObject, isSameJson, type JsonObject } from '../../common/json';
import { toTime } from '../time';
import type { LoggedCall } from '../types';
import type { RequestBuilder } from './request-builder';

/**
 * Follows the undocumented `api-request` records of Claude Code 2.1.300 and later. Each is the first `keep` messages of
 * the request `base`, and then those whose hashes are in `tail`. Nothing is rebuilt until a prompt is needed.
 */
export class RequestRecords {
  private readonly unanswered = new Map<unknown, LoggedCall>();
  private latest: { id?: unknown; shapeHash?: unknown; params?: unknown; outline?: JsonObject } = {};
  /** The hashes of the latest request's messages, if all are known. */
  private hashes: unknown[] | undefined;
  /** Whether each request since the latest reply has only added messages to the one before it. */
  private onlyAdds = false;

  constructor(private readonly builder: RequestBuilder) {}

  /** `line` is the record's index among the transcript's lines. */
  add(record: JsonObject, line: number): void {
    const { id, base, params, shapeHash } = record;
    const [keep, tail] = [asCount(record.keep) ?? 0, asArray(record.tail)];
    const { latest, hashes: before } = this;
    const sameParams = isSameJson(params, latest.params);
    const continues = before !== undefined && base === latest.id && keep <= before.length;
    // A session that is resumed names all of its messages again.
    const keepsAll = keep === 0 ? before?.every((hash, i) => tail[i] === hash) : continues && keep === before.length;
    this.onlyAdds &&= keepsAll === true && sameParams && shapeHash === latest.shapeHash;
    const hashes = (this.hashes = keep === 0 ? [] : continues ? before : undefined);
    if (hashes) hashes.length = keep;
    for (const hash of tail) hashes?.push(hash);

    const outline = (sameParams && latest.outline) || { anthropic_version: '', ...asObject(params), messages: [] };
    this.latest = { id, shapeHash, params, outline };
    this.unanswered.set(id, { time: toTime(record.timestamp), outline, loadRequest: this.builder.loader(line) });
  }

  /** What is known of the request that a reply names. */
  take(id: string | undefined): LoggedCall | undefined {
    const call = id === undefined ? undefined : this.unanswered.get(id);
    const isLatest = call !== undefined && id === this.latest.id;
    if (call) call.onlyAdds = isLatest && this.onlyAdds;
    this.unanswered.delete(id);
    this.onlyAdds = isLatest;
    return call;
  }
}
