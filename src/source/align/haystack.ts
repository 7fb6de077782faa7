import { LRUCache } from 'lru-cache';
import { bitsOf, Flat } from '../text/flat';
import { literalsOf, type Part } from '../text/template';

const GRAM = 5;

function gramAt(text: string, at: number): number {
  let hash = 0;
  for (let i = at; i < at + GRAM; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  return hash;
}

/** Prompt text to look for source text in. Nearly every look fails, so a filter answers most without a search. */
export class Haystack extends Flat {
  private readonly grams: Uint8Array;
  private readonly shift: number;

  constructor(original: string) {
    super(original);
    const bits = Math.min(22, Math.ceil(Math.log2(this.text.length + 16)) + 3);
    this.shift = 32 - bits;
    this.grams = new Uint8Array(2 ** bits);
    for (let i = 0; i + GRAM <= this.text.length; i++) this.grams[gramAt(this.text, i) >>> this.shift] = 1;
  }

  /** False if `source.slice(start, end)` is certainly absent. */
  mayHold(source: string, start: number, end: number): boolean {
    for (let at = end - GRAM; at >= start; at -= 3) if (!this.grams[gramAt(source, at) >>> this.shift]) return false;
    return true;
  }

  holds(source: string, start = 0, end = source.length): boolean {
    return this.mayHold(source, start, end) && this.text.includes(source.slice(start, end));
  }

  /** Where a string starts, at most `limit` times. */
  occurrences(needle: string, limit: number): number[] {
    return this.mayHold(needle, 0, needle.length) ? occurrences(this.text, needle, limit) : [];
  }

  /** The evidence, in bits, of sampled pieces of these parts that are here, and of those that are not. */
  sample(parts: readonly Part[], pieces = 24): { found: number; absent: number } {
    const texts = literalsOf(parts).map(({ text }) => text);
    const step = Math.max(24, Math.ceil(texts.reduce((sum, text) => sum + text.length, 0) / pieces));
    const result = { found: 0, absent: 0 };
    for (const text of texts) {
      for (let at = 0; at < text.length; at += step) {
        const end = Math.min(at + 24, text.length);
        const start = Math.max(0, end - 24);
        const bits = bitsOf(text, start, end);
        if (bits >= 15) result[this.holds(text, start, end) ? 'found' : 'absent'] += bits;
      }
    }
    return result;
  }
}

export function occurrences(text: string, needle: string, limit: number): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(needle); at >= 0 && found.length < limit; at = text.indexOf(needle, at + 1))
    found.push(at);
  return found;
}

let recent: LRUCache<string, Haystack> | undefined;

/** For text that is likely to be asked about again. */
export function haystackOf(text: string): Haystack {
  recent ??= new LRUCache({ max: 32, maxSize: 4_000_000, sizeCalculation: (_, key) => key.length + 1 });
  const haystack = recent.get(text) ?? new Haystack(text);
  recent.set(text, haystack);
  return haystack;
}
