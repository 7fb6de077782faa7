import type { Place } from '../log/types';
import { isInner } from './envelopes';

/** The numbers that are kept of each entry: its tag, line, offset, length and hash. */
const WIDTH = 5;
/** Entries are kept in chunks, so that a long list is never copied as it grows. */
const CHUNK = 4096;

/** Places, each with a number of the caller's. A log may have millions, so they are kept as plain numbers. */
export class PlaceList {
  length = 0;
  private readonly chunks: number[][] = [];
  /** The places inside documents, which are more than numbers. */
  private readonly inner = new Map<number, Place>();

  /** Replaces an entry or, at `length`, adds one. */
  set(index: number, place: Place, tag: number): void {
    const chunk = (this.chunks[Math.floor(index / CHUNK)] ??= []);
    const at = (index % CHUNK) * WIDTH;
    chunk[at] = tag;
    chunk[at + 1] = place.line;
    chunk[at + 2] = place.offset;
    chunk[at + 3] = place.length;
    chunk[at + 4] = place.hash ?? -1;
    if (isInner(place)) this.inner.set(index, place);
    else if (index < this.length) this.inner.delete(index);
    this.length = Math.max(this.length, index + 1);
  }

  tagAt(index: number): number {
    return this.numberAt(index, 0);
  }

  placeAt(index: number): Place {
    const number = (column: number) => this.numberAt(index, column);
    const hash = number(4) < 0 ? undefined : number(4);
    return this.inner.get(index) ?? { line: number(1) | 0, offset: number(2), length: number(3) | 0, hash };
  }

  private numberAt(index: number, column: number): number {
    return this.chunks[Math.floor(index / CHUNK)]?.[(index % CHUNK) * WIDTH + column] as number;
  }
}
