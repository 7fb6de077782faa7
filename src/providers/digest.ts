import { hashText } from '../common/hash';
import { OMITTED } from './call';

/** What a block needs to know of a string. */
export interface Digest {
  readonly text: string;
  readonly hash: number;
  readonly bytes: number;
  readonly cut: boolean;
}

const LONG = 400;
const SLOTS = 256;
const MAX_CHARACTERS = 8e6;

/** By length, which tells long strings apart well enough, and costs nothing to find. */
const recent = Array<Digest | undefined>(SLOTS).fill(undefined);
let characters = 0;

/** A long string often comes again in a new message: as instructions, as a document, or with its marker moved. */
export function digestOf(text: string): Digest {
  const { length } = text;
  const before = length < LONG ? undefined : recent[length % SLOTS];
  if (before?.text === text) return before;
  const digest = { text, hash: hashText(text), bytes: Buffer.byteLength(text), cut: text.includes(OMITTED) };
  if (length < LONG) return digest;
  characters += length - (before?.text.length ?? 0);
  if (characters > MAX_CHARACTERS) {
    recent.fill(undefined);
    characters = length;
  }
  recent[length % SLOTS] = digest;
  return digest;
}
