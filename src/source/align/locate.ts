import { bitsOf } from '../text/flat';
import type { Part } from '../text/template';
import type { Haystack } from './haystack';
import { type Match, shareOf, walk } from './walk';

/** Where some parts of a template are in a prompt. */
export interface Location {
  bits: number;
  /** In order. */
  matches: Match[];
  /** The share of the parts' text that the prompt has. */
  share: number;
}

/** The best alignment anywhere in the haystack or, of equals, the first at or after `from`. */
export function locate(parts: readonly Part[], haystack: Haystack, from = 0): Location | undefined {
  let best: Location | undefined;
  let probes = 0;
  for (const { part, index, needle } of probesOf(parts)) {
    const places = haystack.occurrences(needle, 64);
    for (const at of [...places.filter((at) => at >= from), ...places.filter((at) => at < from)].slice(0, 12)) {
      const start = { part, index, at, branch: parts[part]!.branch };
      const [left, right] = [walk(parts, start, haystack, -1), walk(parts, start, haystack, 1)];
      const bits = left.bits + right.bits;
      if (best && bits <= best.bits) continue;

      const matches = [...left.matches.toReversed(), ...right.matches];
      best = { bits, matches, share: shareOf(left, right) };
      if (best.share === 1 && bits > 200) return best;
    }
    if (places.length > 0 && (++probes === 3 || best!.share > 0.9)) break;
  }
  return best;
}

/** Pieces of text to find the parts by, the most telling first. */
function probesOf(parts: readonly Part[]): { part: number; index: number; needle: string }[] {
  return parts
    .flatMap((literal, part) => {
      if (literal.kind !== 'text') return [];
      const { text } = literal;
      const step = Math.max(48, Math.ceil(text.length / 8));
      const starts = Array.from({ length: Math.ceil(text.length / step) }, (_, i) =>
        Math.min(i * step, Math.max(0, text.length - 48)),
      );
      return starts.map((index) => ({ part, index, needle: text.slice(index, index + 48) }));
    })
    .filter(({ needle }) => bitsOf(needle) >= 7)
    .sort((a, b) => b.needle.length - a.needle.length)
    .slice(0, 40);
}
