import { remembering } from '../../common/memo';
import { Cursor } from '../../log/cursor';
import { CLOSE_ARRAY, CLOSE_OBJECT, COMMA, MAX_DEPTH, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from '../../log/syntax';

/** The `message.content` of a line. */
export class MessageContent {
  constructor(
    readonly value: unknown,
    /** As Claude Code hashes it: compact JSON with sorted keys and no markers. Each character is a byte of its UTF-8. */
    readonly canonical: string,
  ) {}
}

/** Escapes that `JSON.stringify` may not have chosen. */
const OTHER_ESCAPE = /\\[u/]/;

/** Puts a line's own bytes in order, which is several times quicker than writing its text out again. */
class Sorter extends Cursor {
  contentIn(bytes: Buffer): MessageContent | undefined {
    [this.bytes, this.at, this.end] = [bytes, 0, bytes.length];
    try {
      if (!this.enter('message') || !this.enter('content')) return undefined;
      const start = this.at;
      const canonical = this.value(2);
      return new MessageContent(JSON.parse(bytes.toString('utf8', start, this.at)), canonical);
    } catch {
      return undefined;
    }
  }

  /** Goes into an object, up to the value of one key. */
  private enter(wanted: string): boolean {
    if (!this.take(OPEN_OBJECT)) return false;
    while (this.key() !== wanted) {
      if (this.peek() === QUOTE) this.at = this.stringEnd();
      else this.value(2);
      if (!this.take(COMMA)) return false;
    }
    return true;
  }

  private value(depth: number): string {
    if (depth >= MAX_DEPTH) throw new RangeError();
    if (this.take(OPEN_OBJECT)) return this.object(depth + 1);
    if (this.take(OPEN_ARRAY)) return this.array(depth + 1);
    return this.peek() === QUOTE ? this.spelling() : JSON.stringify(this.token());
  }

  private object(depth: number): string {
    const members: [key: string, value: string][] = [];
    for (; !this.take(CLOSE_OBJECT); this.take(COMMA)) members.push([this.key(), this.value(depth)]);
    let text = '';
    for (const [key, value] of members.sort((a, b) => (a[0] < b[0] ? -1 : 1))) {
      if (key !== 'cache_control') text += `${text && ','}${spellKey(key)}:${value}`;
    }
    return `{${text}}`;
  }

  private array(depth: number): string {
    let text = '';
    for (; !this.take(CLOSE_ARRAY); this.take(COMMA)) text += `${text && ','}${this.value(depth)}`;
    return `[${text}]`;
  }

  private spelling(): string {
    const word = this.word();
    if (word !== undefined) return `"${word}"`;
    const end = this.stringEnd();
    const text = this.bytes.toString('latin1', this.at, end);
    if (OTHER_ESCAPE.test(text)) return spell(this.parseUpTo(end));
    this.at = end;
    return text;
  }
}

const spell = (value: unknown) => Buffer.from(JSON.stringify(value)).toString('latin1');
const spellKey = remembering(spell);
const sorter = new Sorter();

export function contentIn(line: Buffer): MessageContent | undefined {
  return sorter.contentIn(line);
}
