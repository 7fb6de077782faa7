import type { ByteSource } from './types';

const LENGTH = 1024;

/** The first and last bytes read from a file. While both are in place, the file has only grown. */
export class Anchors {
  head: Buffer = Buffer.alloc(0);
  private tail: Buffer = Buffer.alloc(0);
  private end = 0;

  /** Takes note of bytes that were read at `offset`, which is never past the end of those before. */
  note(bytes: Buffer, offset: number): void {
    const added = bytes.subarray(this.end - offset);
    if (added.length === 0) return;
    if (this.head.length < LENGTH) this.head = Buffer.concat([this.head, added.subarray(0, LENGTH - this.head.length)]);
    this.tail = Buffer.concat([this.tail, added.subarray(-LENGTH)]).subarray(-LENGTH);
    this.end += added.length;
  }

  holdIn(source: ByteSource): boolean {
    const holds = (anchor: Buffer, offset: number) =>
      anchor.equals(source.read(Buffer.allocUnsafe(anchor.length), offset));
    return holds(this.head, 0) && holds(this.tail, this.end - this.tail.length);
  }
}
