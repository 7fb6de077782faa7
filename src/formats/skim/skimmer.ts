import type { JsonObject } from '../../common/json';
import { COLON, SPACE } from '../../log/json/syntax';
import type { NeededFields } from './fields';
import { Layout } from './layout';
import type { Lines } from './literal';

/** How many records are not learnt from at first, as a short log gains nothing. */
const FIRST_PAUSE = 200;
/** The same after a record that taught nothing, for each such record since the last new layout. */
const PAUSE = 24;
const MAX_LAYOUTS = 64;

/**
 * Takes a few fields from a line without parsing the rest. An agent's transcript is mostly message text, in a few
 * dozen layouts of keys. A layout is learnt from a parsed record, as a pattern of everything but its long and nested
 * values, which are stepped over. A line that fits no layout is parsed as usual.
 */
export class Skimmer {
  /** Roughly the most used first. */
  private layouts: Layout[] = [];
  private lines: Lines | undefined;
  private pause = FIRST_PAUSE;
  private learnt = 0;
  private fruitless = 0;
  /** Python's `json.dumps` puts a space after each colon and comma. */
  private space = '';

  constructor(private readonly needed: NeededFields) {}

  learn(record: JsonObject): void {
    const fields = --this.pause < 0 && this.needed.fields(record);
    if (!fields) return;
    const layout = new Layout(record, this.needed, fields, this.space);
    const isKnown = this.layouts.some(({ name }) => name === layout.name);
    this.fruitless = isKnown || ++this.learnt > MAX_LAYOUTS ? this.fruitless + 1 : 0;
    this.pause = PAUSE * this.fruitless;
    if (!isKnown) this.layouts = [...this.layouts.slice(0, MAX_LAYOUTS - 1), layout];
  }

  /** The needed fields, in the record's shape. A later match overwrites the record and the objects in it. */
  match(bytes: Buffer, start: number, length: number): JsonObject | undefined {
    const { layouts } = this;
    if (this.lines?.bytes !== bytes)
      this.lines = { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
    for (let i = 0; i < layouts.length; i++) {
      const layout = layouts[i] as Layout;
      const record = layout.match(this.lines, start, start + length);
      if (!record) continue;
      layouts[i] = layouts[i >> 1] as Layout;
      layouts[i >> 1] = layout;
      return record;
    }
    this.space = bytes[bytes.indexOf(COLON, start) + 1] === SPACE ? ' ' : '';
    return undefined;
  }
}
