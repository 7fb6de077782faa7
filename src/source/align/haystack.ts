import { bitsOf, Flat } from '../text/flat';
import { literalsOf, type Part, type Probe, type Template } from '../text/template';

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

  holds(needle: string): boolean {
    return this.mayHold(needle, 0, needle.length) && this.text.includes(needle);
  }

  /** Where a string starts, at most `limit` times. */
  occurrences(needle: string, limit: number): number[] {
    return this.mayHold(needle, 0, needle.length) ? occurrences(this.text, needle, limit) : [];
  }

  /** Weighs, in bits, the sampled pieces of a template that the prompt has, and the required pieces that it lacks. */
  sample(template: Template): Presence {
    const presence = { found: 0, absent: 0 };
    for (const { text, gram, bits, optional } of (template.probes ??= probesOf(template.parts))) {
      if (this.grams[gram >>> this.shift] && this.holds(text)) presence.found += bits;
      else if (!optional) presence.absent += bits;
    }
    return presence;
  }
}

export interface Presence {
  found: number;
  absent: number;
}

const PIECE = 24;
const MAX_PIECES = 48;

function probesOf(parts: readonly Part[]): Probe[] {
  const list: Probe[] = [];
  const literals = literalsOf(parts);
  const step = Math.max(PIECE, Math.ceil(literals.reduce((sum, { text }) => sum + text.length, 0) / MAX_PIECES));
  for (const literal of literals) {
    for (let at = 0; at < literal.text.length; at += step) {
      const text = literal.text.slice(0, at + PIECE).slice(-PIECE);
      const bits = bitsOf(text);
      if (bits >= 15 && text.length >= GRAM)
        list.push({ text, gram: gramAt(text, 0), bits, optional: literal.branch !== 0 });
    }
  }
  return list;
}

export function occurrences(text: string, needle: string, limit: number): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(needle); at >= 0 && found.length < limit; at = text.indexOf(needle, at + 1))
    found.push(at);
  return found;
}
