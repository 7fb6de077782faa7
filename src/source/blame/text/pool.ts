/** Chooses the few files that are worth aligning with a change. */

import type { Located } from '../../align/constants';
import { Haystack } from '../../align/haystack';
import type { Document } from '../../document';
import { isDecoy } from '../../files/roles';
import { filesAround, filesWith } from '../../files/search';
import { literalsOf } from '../../text/template';
import type { FileSnapshot } from '../../files/snapshot';
import type { TextChange } from './change';
import type { Ranking } from './rank';

const MAX_FILES = 16;
const MAX_CHARACTERS = 600_000;
const MAX_COPIES = 24;

export async function documentsAround(
  snapshot: FileSnapshot,
  { after, before }: TextChange,
  reach: number,
): Promise<Document[]> {
  const trailing = [after, before].map(({ haystack, at }) => haystack.text.slice(at));
  const leading = after.haystack.text.slice(0, after.at);

  const documents: Document[] = [];
  let characters = 0;
  for (const entry of filesAround(snapshot, leading, trailing, reach).slice(0, MAX_FILES)) {
    if (documents.length >= 3 && characters + entry.size > MAX_CHARACTERS) continue;
    const document = await snapshot.document(entry);
    if (document) documents.push(document);
    characters += entry.size;
  }
  return documents;
}

/** The other files that have the text next to the best place. To be sure of it, they must all have been tried. */
export async function copiesOf(snapshot: FileSnapshot, { list: [best] }: Ranking): Promise<Document[]> {
  if (!best?.worded) return [];
  const { parts } = best.template;
  const k = parts.indexOf(best.part);
  const phrases =
    best.part.kind === 'text'
      ? [best.part.text.slice(Math.max(0, best.index! - 80), best.index! + 80)]
      : [
          ...literalsOf(parts.slice(Math.max(0, k - 2), k)).map(({ text }) => text.slice(-100)),
          ...literalsOf(parts.slice(k, k + 3)).map(({ text }) => text.slice(0, 100)),
        ];
  // The words at its ends may have been cut.
  const phrase = phrases
    .reduce((a, b) => (b.length > a.length ? b : a), '')
    .replace(/^(?=.{40})\w+|(?<=.{40})\w+$/gs, '');
  const holders = filesWith(snapshot, phrase, 24).filter(({ role }) => !isDecoy(role));
  const documents =
    holders.length > MAX_COPIES ? [] : await Promise.all(holders.map((entry) => snapshot.document(entry)));
  return documents.filter((document) => document !== undefined);
}

/** A long value pushes its template out of sight. This looks further back, for the line that introduces it. */
export async function documentsFarther(snapshot: FileSnapshot, { after, before }: TextChange): Promise<Document[]> {
  const lines = after.haystack.text.slice(0, after.at).split('\n').reverse();
  const titles = lines.filter((line) => /^[#<[]|[:：]$/.test(line)).slice(0, 20);
  const heads = new Set(
    [...lines.slice(0, 12), ...titles, lines.at(-1)!].map((line) =>
      /^[^:：]{0,48}/
        .exec(line)![0]
        .replace(/(?<=.{40})\w+$/, '')
        .trim(),
    ),
  );
  // A stub that opens with its values has its own words at its end.
  const ending = /\p{L}+ \p{L}+\W*$/u.exec(/^.{0,400}/.exec(after.haystack.text.slice(after.at))![0]) ?? [];
  const documents: Document[] = [];
  let reads = 0;
  for (const head of [...(before.at === before.haystack.text.length ? ending : []), ...heads]) {
    const holders = head.length < 4 ? [] : filesWith(snapshot, head).filter(({ role }) => !isDecoy(role));
    for (const entry of holders.length > 150 ? [] : holders) {
      const document = ++reads <= 400 && snapshot.text(entry).includes(head) && (await snapshot.document(entry));
      if (document && !documents.includes(document) && documents.push(document) === 5) return documents;
    }
  }
  return documents;
}

/** The templates that have the most text near the change. */
export function neighboursOf(documents: Document[], { after }: TextChange): Located[] {
  const near = new Haystack(after.haystack.text.slice(Math.max(0, after.at - 3000), after.at + 3000));
  return documents
    .filter(({ role }) => !isDecoy(role))
    .flatMap((document) =>
      document.outline.templates.map((template) => ({
        document,
        template,
        found: near.sample(template).found,
      })),
    )
    .filter(({ found }) => found >= 40)
    .sort((a, b) => b.found - a.found)
    .slice(0, 3);
}
