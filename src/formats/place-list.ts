import { NumberList } from '../common/number-list';
import type { Place } from '../log/types';
import { isInner } from './envelopes';

/** Places, each with a number of the caller's. A log may have millions, so they are kept as plain numbers. */
export class PlaceList {
  length = 0;
  private readonly tags = new NumberList();
  private readonly lines = new NumberList();
  private readonly offsets = new NumberList();
  private readonly lengths = new NumberList();
  private readonly hashes = new NumberList();
  /** The places inside documents, which are more than numbers. */
  private readonly inner = new Map<number, Place>();

  /** Replaces an entry or, at `length`, adds one. */
  set(index: number, place: Place, tag: number): void {
    this.tags.set(index, tag);
    this.lines.set(index, place.line);
    this.offsets.set(index, place.offset);
    this.lengths.set(index, place.length);
    this.hashes.set(index, place.hash);
    if (isInner(place)) this.inner.set(index, place);
    else if (index < this.length) this.inner.delete(index);
    this.length = Math.max(this.length, index + 1);
  }

  tagAt(index: number): number {
    return this.tags.get(index) ?? 0;
  }

  placeAt(index: number): Place {
    return (
      this.inner.get(index) ?? {
        line: this.lines.get(index) ?? 0,
        offset: this.offsets.get(index) ?? 0,
        length: this.lengths.get(index) ?? 0,
        hash: this.hashes.get(index),
      }
    );
  }
}
