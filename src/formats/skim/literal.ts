/** The bytes that lines are in, with a view that compares eight of them at a time. They must not change. */
export interface Lines {
  bytes: Buffer;
  view: DataView;
  /** From 1. Parts remember this, and so keep no bytes alive. */
  number: number;
}

export const WORD = 8;

/** Text makes no zero, so only the same bytes make an equal number. */
export const wordAt = (view: DataView, at: number) => view.getFloat64(at, true);

/** In a literal, stands for any byte. JSON has no such character. */
export const ANY = '\0';

/** Keys, constants and punctuation. */
export class Literal {
  readonly length: number;
  /** Up to its first string of any bytes, in whose place another line may have `null`. */
  readonly opening: Buffer;
  private readonly bytes: Buffer;
  /** Offsets of words, the last of a run overlapping the one before, and of the bytes of runs too short for one. */
  private readonly wordsAt: number[] = [];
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
    for (let i = 0; i < words.length; i++) if (wordAt(view, start + (wordsAt[i] as number)) !== words[i]) return false;
    for (let i = 0; i < bytesAt.length; i++) {
      const at = bytesAt[i] as number;
      if (bytes[start + at] !== this.bytes[at]) return false;
    }
    return true;
  }
}
