import { diffLines } from 'diff';
import type { TextSpan } from '../text/flat';

/** A stretch of the old text and what stands in its place. */
export interface Hunk {
  old: TextSpan;
  now: TextSpan;
}

function trimmed(before: string, after: string, { old, now }: Hunk): Hunk {
  const most = Math.min(old.end - old.start, now.end - now.start);
  let [head, tail] = [0, 0];
  while (head < most && before.charCodeAt(old.start + head) === after.charCodeAt(now.start + head)) head++;
  while (tail < most - head && before.charCodeAt(old.end - 1 - tail) === after.charCodeAt(now.end - 1 - tail)) tail++;
  return {
    old: { start: old.start + head, end: old.end - tail },
    now: { start: now.start + head, end: now.end - tail },
  };
}

/** The edits between two versions of a file, in order. */
export function hunksOf(before: string, after: string): Hunk[] {
  if (before === after) return [];
  const all = trimmed(before, after, { old: { start: 0, end: before.length }, now: { start: 0, end: after.length } });
  const start = all.old.start > 0 ? before.lastIndexOf('\n', all.old.start - 1) + 1 : 0;
  const tail = (before.indexOf('\n', all.old.end) + 1 || before.length) - all.old.end;
  const changes = diffLines(before.slice(start, all.old.end + tail), after.slice(start, all.now.end + tail), {
    maxEditLength: 300,
    stripTrailingCr: false,
  });
  if (!changes) return [all];
  const hunks: Hunk[] = [];
  let [old, now] = [start, start];
  for (const { added, removed, value } of changes) {
    const last = hunks.at(-1);
    const joins = last?.old.end === old && last.now.end === now;
    if ((added || removed) && !joins) hunks.push({ old: { start: old, end: old }, now: { start: now, end: now } });
    if (!added) old += value.length;
    if (!removed) now += value.length;
    if (added || removed) [hunks.at(-1)!.old.end, hunks.at(-1)!.now.end] = [old, now];
  }
  return hunks.map((hunk) => trimmed(before, after, hunk));
}

/** Where a span of the old text is now. The span takes in text that was inserted at either end. */
export function moved({ start, end }: TextSpan, hunks: Hunk[]): TextSpan {
  const before = hunks.findLast(({ old }) => old.start < start);
  const last = hunks.findLast(({ old }) => old.start <= end);
  const shift = (offset: number, hunk?: Hunk) => (hunk ? hunk.now.end + Math.max(0, offset - hunk.old.end) : offset);
  return { start: before && before.old.end > start ? before.now.start : shift(start, before), end: shift(end, last) };
}
