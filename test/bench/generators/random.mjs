const WORDS = `the of to and a in is that for it with as file function value return error test request cache token line
  result should when from this not be are on by an if each use only before after change read write list number string
  object array path name type call user tool message config build server client default option check update index parse
  module import export const class async await promise buffer stream handler event state render query table column row`
  .trim()
  .split(/\s+/);
const ODD = [
  '\n',
  '\n\n',
  '\n  ',
  '\n    ',
  '\n\t',
  '"',
  '",',
  '\\',
  '{',
  '}',
  '[',
  ']',
  '();\n',
  ',',
  '.',
  '.\n',
  ':',
];
const FOREIGN = ['—', 'café', '→', '缓存', '请求', '✓', '🙂'];
const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Seeded numbers and text. The text mixes prose, code and a little that is not ASCII, as tool results do. */
export class Random {
  constructor(seed) {
    this.state = seed;
    this.phrases = Array.from({ length: 4096 }, () => Array.from({ length: 8 }, () => this.word()).join(' '));
  }

  /** In [0, 1), by Mulberry32. */
  next() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  between(low, high) {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  /** Mostly near `low` with a long tail, as sizes are. */
  size(low, high) {
    return Math.round(low * (high / low) ** this.next());
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  word() {
    const roll = this.next();
    return this.pick(roll < 0.002 ? FOREIGN : roll < 0.15 ? ODD : WORDS);
  }

  text(length) {
    let text = this.pick(WORDS);
    while (text.length < length) text += ` ${this.pick(this.phrases)}`;
    return `${text} ${this.pick(WORDS)}.`;
  }

  id(length = 24) {
    return Array.from({ length }, () => this.pick(ALPHABET)).join('');
  }

  uuid() {
    const hex = (length) => Array.from({ length }, () => this.between(0, 15).toString(16)).join('');
    return [8, 4, 4, 4, 12].map(hex).join('-');
  }

  base64(length) {
    return Buffer.from(Uint32Array.from({ length: length / 4 }, () => this.next() * 2 ** 32).buffer).toString('base64');
  }
}
