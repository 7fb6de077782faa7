import { hashText } from '../common/hash';
import { asCount, asObject, asString, type JsonObject } from '../common/json';
import type { LogFile, Place } from '../log/types';
import { tokensIn } from '../providers/block';
import type { Call } from '../providers/call';
import { outcomeOf } from '../providers/response';
import { type BatchLine, pairBatches } from './batch-pairs';
import { recordAt } from './envelopes';
import { toTime } from './time';
import type { Format, Output } from './types';
import { asId, isRequestBody } from './values';

const newBatches = () => new Batches();

/** The input and output files of OpenAI's and Anthropic's batch APIs, joined on `custom_id`. */
export const batch: Format = {
  name: 'Batch file',
  recognises: (record) =>
    'custom_id' in record && ['body', 'params', 'response', 'result', 'error'].some((field) => field in record),
  open(file, out, shared) {
    const batches = shared.get(newBatches);
    return { read: (record, place) => batches.add(record, place, file, out), caughtUp: () => batches.join() };
  },
};

interface Line extends BatchLine {
  readonly place: Place;
  /** For a result: the key that it has been counted under, and the request that it was joined to. */
  countedAs?: { key: string; request?: { side: BatchFile; line: Line } };
}

interface BatchFile {
  readonly path: string;
  readonly file: LogFile;
  readonly out: Output;
  readonly lines: Map<string, Line>;
}

/** The batches among the logs that are open together. Files come in any order, so a join may have to be undone. */
class Batches {
  private readonly inputs: BatchFile[] = [];
  private readonly outputs: BatchFile[] = [];
  private changed = false;

  add(record: JsonObject, place: Place, file: LogFile, out: Output): void {
    if (asString(record.url)?.includes('embeddings')) return;
    const id = asId(record.custom_id) ?? '';
    const call = callOf(record);
    const text = JSON.stringify(call.request ?? record);
    const key = `batch:${id}:${hashText(text)}`;
    const { model, usage } = outcomeOf(call.response);
    const sides = call.request ? this.inputs : this.outputs;
    let side = sides.findLast((known) => known.file === file);
    // An id that comes again starts another batch in the same file.
    if (!side || side.lines.has(id)) sides.push((side = { path: file.path, file, out, lines: new Map() }));
    const tokens = call.request ? tokensIn(text) : usage?.input;
    side.lines.set(id, { key, place, tokens, model: asString(call.request?.model) ?? model });
    this.changed = true;
    if (call.request) out.call({ ...call, key }, place);
  }

  /** Counts each result, as the answer to its request where that is known. */
  join(): void {
    if (!this.changed) return;
    this.changed = false;
    const wanted = this.wantedJoins();
    const results = this.outputs.flatMap((side) => [...side.lines.values()].map((line) => ({ side, line })));
    const moved = results.filter(({ line }) => line.countedAs?.key !== (wanted.get(line.key)?.line.key ?? line.key));
    for (const { side, line } of moved) {
      if (!line.countedAs) continue;
      const { key, request } = line.countedAs;
      side.out.withdraw(key);
      if (request) emit(request.side, request.line, key);
    }
    for (const { side, line } of moved) {
      const request = wanted.get(line.key);
      line.countedAs = { key: request?.line.key ?? line.key, request };
      emit(side, line, line.countedAs.key);
    }
  }

  /** The request that each result answers, by the result's key. A request takes one result. */
  private wantedJoins(): Map<string, { side: BatchFile; line: Line }> {
    const joins = new Map<string, { side: BatchFile; line: Line }>();
    const answered = new Set<string>();
    for (const { input, output } of pairBatches(this.inputs, this.outputs)) {
      for (const [id, result] of output.lines) {
        const line = input.lines.get(id);
        if (!line || answered.has(line.key) || joins.has(result.key)) continue;
        answered.add(line.key);
        joins.set(result.key, { side: input, line });
      }
    }
    return joins;
  }
}

function emit({ file, out }: BatchFile, { place }: Line, key: string): void {
  const record = recordAt(file, place);
  if (record) out.call({ ...callOf(record), key }, place);
}

function callOf(record: JsonObject): Call {
  const request = record.body ?? record.params;
  return { batch: true, ...(isRequestBody(request) ? { url: asString(record.url), request } : resultOf(record)) };
}

function resultOf(record: JsonObject): Call {
  const result = asObject(record.result);
  if (result) return result.type === 'succeeded' ? { response: result.message } : { status: 500 };
  const response = asObject(record.response);
  const body = asObject(response?.body);
  if (!body) return { status: 500 };
  return { status: asCount(response?.status_code), time: toTime(body.created ?? body.created_at), response: body };
}
