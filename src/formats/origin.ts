import type { LogFile, Place } from '../log/types';
import type { Call } from '../providers/call';
import { isInner, recordAt } from './envelopes';
import { SharedState } from './shared-state';
import type { Format, Origin, Output } from './types';

export class RecordOrigin implements Origin {
  constructor(
    readonly file: LogFile,
    readonly source: Format,
    readonly place: Place,
    readonly part: number,
  ) {}

  get line(): number {
    return this.place.line;
  }

  get format(): string {
    return this.source.name;
  }

  locate(): ReturnType<Origin['locate']> {
    const { file, place } = this;
    return file.locate(isInner(place) ? place.outer : place);
  }

  recall(): Call | undefined {
    const record = recordAt(this.file, this.place);
    if (!record) return undefined;
    let found: Call = {};
    const out: Output = {
      call: (call, _place, part = 0) => {
        if (part === this.part) found = call;
      },
      withdraw() {},
      skip() {},
      total() {},
    };
    const reader = this.source.open(this.file, out, new SharedState());
    reader.read(record, this.place);
    reader.caughtUp?.();
    return found;
  }
}
