import { createHash } from 'node:crypto';
import { serialiser } from './json.mjs';

const canonical = serialiser('sorted');
const hashOf = (value) => createHash('sha256').update(canonical(value)).digest('hex');
const marker = { type: 'ephemeral', ttl: '1h' };

/** Writes the records with which Claude Code 2.1.300 and later describe each request of one session. */
export class RequestRecords {
  #tail = [];
  #kept = 0;
  #base = undefined;

  constructor(sessionId, shape, model) {
    Object.assign(this, { sessionId, shape, model, shapeHash: hashOf(shape) });
  }

  opening() {
    return JSON.stringify({
      type: 'api-request-shape',
      sessionId: this.sessionId,
      shapeHash: this.shapeHash,
      shape: this.shape,
    });
  }

  /** A message that the next request adds. Its text is in the transcript's ordinary lines. */
  add(role, content) {
    this.#tail.push(hashOf({ role, content }));
  }

  clear() {
    [this.#tail, this.#kept] = [[], 0];
  }

  request(id, time) {
    const [tail, keep, base] = [this.#tail, this.#kept, this.#base];
    [this.#tail, this.#kept, this.#base] = [[], keep + tail.length, id];
    return JSON.stringify({
      type: 'api-request',
      sessionId: this.sessionId,
      id,
      timestamp: new Date(time).toISOString(),
      shapeHash: this.shapeHash,
      params: { model: this.model, betas: ['interleaved-thinking', 'context-management'], max_tokens: 32_000 },
      base,
      keep,
      tail,
      cacheControl: [
        ['system', 0],
        ['messages', this.#kept - 1, 'content', 0],
      ].map((path) => ({ path, value: marker })),
    });
  }
}
