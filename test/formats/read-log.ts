import { loadHash } from '../../src/common/hash';
import { tryParse } from '../../src/common/json';
import { readCalls } from '../../src/formats/read';
import { SharedState } from '../../src/formats/shared-state';
import { DerivedParts } from '../../src/log/derived';
import { outcomeOf } from '../../src/providers/response';

await loadHash();

/** Logs in memory that are open together. Calls are merged by key: the first is kept, and later ones fill it in. */
export function openLogs({ skim = true } = {}) {
  const shared = new SharedState();
  let files = 0;
  const byKey = new Map();
  const skipped = [];
  const stats = { parsed: 0 };

  function call(found, origin) {
    const known = byKey.get(found.key) ?? { line: origin.line, format: origin.format };
    const { conversation, side, compacted, changedSetting, time, endTime } = { ...found, ...known };
    const request = found.request ?? found.loadRequest?.();
    const usage = found.usage ?? (found.outcome ?? outcomeOf(found.response)).usage;
    const given = Object.fromEntries(Object.entries({ ...found, request, usage }).filter(([, v]) => v !== undefined));
    const recalled = () => (found.loadRequest ? found.loadRequest() : origin.recall().request);
    const first = { conversation, side, compacted, changedSetting, time, endTime };
    byKey.set(found.key ?? {}, {
      ...known,
      ...given,
      ...first,
      origin: request ? origin : known.origin,
      requestAgain: request ? recalled : known.requestAgain,
    });
  }

  /** Returns a function that appends records, or lines of text, to a new log. */
  function log(path = '/logs/log.jsonl') {
    const lines = [];
    let offset = 0;
    const key = `file${++files}`;
    const recordAt = ({ line }) => tryParse(lines[line - 1]);
    const file = {
      path,
      key,
      originalKey: key,
      isCopied: () => false,
      recordAt,
      parseText: tryParse,
      derived: new DerivedParts(),
    };
    const sink = readCalls(
      file,
      {
        call,
        total() {},
        withdraw: (key) => byKey.delete(key),
        skip: (line, reason) => skipped.push([line, reason]),
        fail(error) {
          throw error;
        },
      },
      shared,
    );
    return (records) => {
      const texts = records.map((record) => (typeof record === 'string' ? record : JSON.stringify(record)));
      const [bytes, from] = [Buffer.from(texts.join('\n')), offset];
      for (const text of texts) {
        const place = { line: lines.push(text), offset, length: Buffer.byteLength(text) };
        offset += place.length + 1;
        if (skim && sink.skim(bytes, place.offset - from, place)) continue;
        stats.parsed++;
        const value = tryParse(text);
        if (value !== undefined) sink.record(value, place);
        else sink.skip(place.line, text.startsWith('{') ? 'cut-line' : 'not-json');
      }
      sink.caughtUp();
    };
  }

  const calls = () => [...byKey.values()].filter(({ status = 200 }) => status < 400);
  const counts = () =>
    calls().map(({ usage }) => usage && [usage.input, usage.cacheRead, usage.cacheWrite, usage.output]);
  return { log, calls, counts, skipped, stats };
}

/** Reads each list of records as a log of its own. */
export function read(...files) {
  const logs = openLogs();
  for (const [i, records] of files.entries()) logs.log(`/logs/${i}.jsonl`)(records);
  return { calls: logs.calls(), counts: logs.counts(), skipped: logs.skipped };
}

export const START = Date.UTC(2026, 8, 1);
export const at = (seconds) => new Date(START + seconds * 1000).toISOString();
export const messageId = (n) => `msg_01${String(n).padStart(22, 'Abc')}`;
export const chat = (text) => ({ model: 'gpt-5', messages: [{ role: 'user', content: text }] });
export const chatUsage = (input, cached, output) => ({
  prompt_tokens: input,
  completion_tokens: output,
  prompt_tokens_details: { cached_tokens: cached },
});
export const claudeUsage = (uncached, cacheRead, cacheWrite, output) => ({
  input_tokens: uncached,
  cache_creation_input_tokens: cacheWrite,
  cache_read_input_tokens: cacheRead,
  output_tokens: output,
});
