import type { LogFile, Place } from '../log/types';
import { type DateOrder, dateOrder, fromNumericDate, isNumericDate } from './dates';
import { recordAt } from './envelopes';
import type { Output, Reader } from './types';

/**
 * Gives `reader` each record with its `timestamp` read in the order of day and month that the file uses. From a date
 * that may be either, records wait until a later one shows the order. If none does, they are read with no time.
 */
export function withDatesInOrder(file: LogFile, out: Output, reader: Reader): Reader {
  let order: DateOrder | undefined;
  let saidAmbiguous = false;
  const waiting: Place[] = [];

  const pass: Reader['read'] = (record, place) => {
    const { timestamp } = record;
    if (!isNumericDate(timestamp)) return reader.read(record, place);
    reader.read({ ...record, timestamp: fromNumericDate(timestamp, dateOrder(timestamp) ?? order) }, place);
  };
  const release = () => {
    for (const place of waiting.splice(0)) {
      const record = recordAt(file, place);
      if (record) pass(record, place);
    }
  };

  return {
    read(record, place) {
      const { timestamp } = record;
      const isOpen = order === undefined && isNumericDate(timestamp);
      if (isOpen) order = dateOrder(timestamp);
      const isAmbiguous = isOpen && fromNumericDate(timestamp, order) === undefined;
      if (order === undefined && (isAmbiguous || waiting.length > 0)) return void waiting.push(place);
      if (waiting.length > 0) release();
      pass(record, place);
    },
    caughtUp() {
      const [first] = waiting;
      if (first && !saidAmbiguous) out.skip(first.line, 'ambiguous-date');
      saidAmbiguous ||= first !== undefined;
      release();
      reader.caughtUp?.();
    },
  };
}
