/** The bytes that lines are in, with a view that compares eight of them at a time. */
export interface Lines {
  bytes: Buffer;
  view: DataView;
}

const WORD = 8;

/** In a literal, this stands for any byte. JSON has no such character. */
export const ANY = '\0';

/** Keys, constants and punctuation. */
export class LiteralBytes {
  readonly length: number;
  /** The bytes up to the first string of any bytes, in whose place another line may have `null`. */
  readonly opening: Buffer;
  private readonly bytes: Buffer;
  /** Where the words of eight bytes are. The last word of a stretch overlaps the one before it. */
  private readonly wordsAt: number[] = [];
  /** Where the bytes of stretches too short for a word are. */
  private readonly bytesAt: number[] = [];
  private readonly words: number[];

  constructor(text: string) {
    this.bytes = Buffer.from(text);
    this.length = this.bytes.length;
    this.opening = Buffer.from(text.split(`"${ANY}`, 1).join());
    for (const { 0: run, index } of this.bytes.toString('latin1').matchAll(/[^\0]+/g)) {
      if (run.length < WORD) for (let at = 0; at < run.length; at++) this.bytesAt.push(index + at);
      else for (let at = 0; at < run.length; at += WORD) this.wordsAt.push(index + Math.min(at, run.length - WORD));
    }
    this.words = this.wordsAt.map((at) => this.bytes.readDoubleLE(at));
  }

  isAt({ bytes, view }: Lines, start: number): boolean {
    const { words, wordsAt, bytesAt } = this;
    // Words are compared as floats. Only +0 and -0 are equal with different bytes, and text spells neither.
    for (let i = 0; i < words.length; i++)
      if (view.getFloat64(start + (wordsAt[i] as number), true) !== words[i]) return false;
    for (let i = 0; i < bytesAt.length; i++) {
      const at = bytesAt[i] as number;
      if (bytes[start + at] !== this.bytes[at]) return false;
    }
    return true;
  }
}
