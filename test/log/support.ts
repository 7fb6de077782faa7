import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { LogSet } from '../../src/log/log-set';

/** A folder that lasts as long as the test. Gives a function that joins names to it. */
export function scratch() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cacheblame-log-')));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return (name = '') => path.join(folder, name);
}

export function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}

/** JSON lines of the records `{id}`. */
export const lines = (...ids) => ids.map((id) => `${JSON.stringify({ id })}\n`).join('');

/** Logs whose listener notes all that it is told. */
export function listen(sink = {}) {
  const heard = { records: [], skips: [], files: [], progress: 0, settled: 0 };
  const listener = {
    open(file) {
      heard.files.push(file);
      return {
        record: (value, place) => heard.records.push({ value, place, file }),
        skip: (line, reason) => heard.skips.push([line, reason]),
        ...sink,
      };
    },
    betweenRecords() {},
    progress: () => heard.progress++,
    settled: () => heard.settled++,
  };
  let set;
  const logs = {
    open: (sources, { follow }) => (set = new LogSet(sources, listener, follow)).start(),
    cancel: () => set.cancel(),
    close: () => set?.close(),
    statuses: () => set.statuses(),
  };
  onTestFinished(() => logs.close());
  const ids = () => heard.records.map(({ value }) => value?.id);
  const until = (check) => vi.waitFor(check, { timeout: 10_000, interval: 2 });
  return Object.assign(heard, {
    logs,
    ids,
    until,
    placed: () => heard.records.map(({ value, place }) => [place.line, value]),
    recalled: () => heard.records.map(({ file, place }) => file.recordAt(place)?.id),
    states: () => logs.statuses().map((status) => [path.basename(status.path), status.state]),
    sees: (...wanted) => until(() => expect(ids()).toEqual(wanted)),
  });
}

export async function open(sources, follow = false) {
  const heard = listen();
  await heard.logs.open([sources].flat(), { follow });
  return heard;
}

export const read = (content, name = 'log.jsonl') => open(write(scratch()(name), content));
export const follow = (sources) => open(sources, true);
