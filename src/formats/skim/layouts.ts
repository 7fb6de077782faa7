import type { JsonObject } from '../../common/json';
import { COLON, SPACE } from '../../log/syntax';
import { Layout } from './layout';
import type { Lines } from './literal';
import { Pattern } from './pattern';

/** What a format needs of its records. Paths are keys joined by dots. */
export interface Needs {
  /** The fields that tell kinds of record apart. `fields` may look at these values, and at which keys there are. */
  readonly kinds: readonly string[];
  /** The other fields that the reader uses in such a record; `undefined` to have it parsed whole. */
  fields(record: JsonObject): readonly string[] | undefined;
}

/** How many records are not learnt from: at first, as a short log gains nothing, and after one that taught nothing. */
const FIRST_PAUSE = 200;
const PAUSE = 24;
const MAX_LAYOUTS = 64;

/**
 * Takes a few fields from a line without parsing the rest. An agent's transcript is mostly message text, in a few
 * dozen layouts of keys. A layout is learnt from a parsed record, as a pattern of everything but its long and nested
 * values, which are stepped over. A line that fits no layout is parsed as usual.
 */
export class Layouts {
  private readonly known = new Map<string, Layout>();
  private lines: Lines | undefined;
  private last: Layout | undefined;
  private pause = FIRST_PAUSE;
  private learnt = 0;
  /** Python's `json.dumps` puts a space after each colon and comma. */
  private space = '';

  constructor(private readonly needs: Needs) {}

  learn(record: JsonObject): void {
    const fields = --this.pause < 0 && this.needs.fields(record);
    if (!fields) return;
    const pattern = new Pattern(record, this.needs.kinds, fields, this.space);
    const isKnown = this.known.has(pattern.name);
    if (isKnown || ++this.learnt > MAX_LAYOUTS) this.pause = PAUSE;
    if (isKnown) return;
    if (this.known.size === MAX_LAYOUTS) this.known.clear();
    this.last = new Layout(pattern);
    this.known.set(pattern.name, this.last);
    for (const layout of this.known.values()) layout.followers = [...this.known.values()];
  }

  /** The needed fields, in the record's shape. It is only lent. */
  match(bytes: Buffer, start: number, length: number): JsonObject | undefined {
    const followers = this.last?.followers ?? [];
    if (this.lines?.bytes !== bytes) {
      const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
      this.lines = { bytes, view, number: (this.lines?.number ?? 0) + 1 };
    }
    for (let i = 0; i < followers.length; i++) {
      const layout = followers[i] as Layout;
      const record = layout.match(this.lines, start, start + length);
      if (!record) continue;
      // Lines come in habitual orders, so a layout moves up among those that follow the last.
      if (i > 0) [followers[i], followers[i >> 1]] = [followers[i >> 1] as Layout, layout];
      this.last = layout;
      return record;
    }
    this.space = bytes[bytes.indexOf(COLON, start) + 1] === SPACE ? ' ' : '';
    return undefined;
  }
}
