import type { LogFile } from '../log/types';
import { isInner } from './envelopes';
import { RecordOrigin } from './origin';
import type { Format, Origin } from './types';

/** The numbers that are kept of each origin: its source, line, offset, length and hash. */
const WIDTH = 5;
const CHUNK = 1024;

/** Origins by index. A log may have a million, so each is kept as a few numbers, and made again when it is asked for. */
export class OriginList {
  private readonly chunks: Float64Array[] = [];
  private readonly sources: { file: LogFile; format: Format }[] = [];
  /** The origins that are more than a place in a file. */
  private readonly others = new Map<number, Origin>();

  set(index: number, origin: Origin): void {
    if (!(origin instanceof RecordOrigin) || origin.part !== 0 || isInner(origin.place)) {
      this.others.set(index, origin);
      return;
    }
    const { file, source: format, place } = origin;
    const last = this.sources.at(-1);
    if (last?.file !== file || last.format !== format) this.sources.push({ file, format });
    if (this.others.size > 0) this.others.delete(index);
    const chunk = (this.chunks[Math.floor(index / CHUNK)] ??= new Float64Array(CHUNK * WIDTH));
    const numbers = [this.sources.length - 1, place.line, place.offset, place.length, place.hash ?? -1];
    for (let i = 0; i < WIDTH; i++) chunk[(index % CHUNK) * WIDTH + i] = numbers[i] as number;
  }

  get(index: number): Origin {
    const other = this.others.get(index);
    if (other) return other;
    const chunk = this.chunks[Math.floor(index / CHUNK)] as Float64Array;
    const number = (column: number) => chunk[(index % CHUNK) * WIDTH + column] as number;
    const { file, format } = this.sources[number(0)] as { file: LogFile; format: Format };
    const place = {
      line: number(1) | 0,
      offset: number(2),
      length: number(3) | 0,
      hash: number(4) < 0 ? undefined : number(4),
    };
    return new RecordOrigin(file, format, place, 0);
  }
}
