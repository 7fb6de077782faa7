import { diffArrays } from 'diff';
import type { DiffSide, PromptDiff } from './api';
import { HEADING } from './prompt-text';

/** An editor opens texts up to this length at once, but takes a second over a megabyte. */
const SHORT_LENGTH = 120_000;
const CONTEXT_LINES = 30;
const MAX_EDITS = 1000;

/** Lines that both sides share: where they start on each, and how many there are. */
interface SharedLines {
  before: number;
  after: number;
  count: number;
}

/**
 * The diff of two long prompts with the middle of each long unchanged run left out, which an editor would fold away
 * in any case. `note` takes its place, with `{0}` for the count of lines.
 */
export function abridge(diff: PromptDiff, note: string): PromptDiff & { abridged: boolean } {
  if (diff.before.text.length + diff.after.text.length < 2 * SHORT_LENGTH) return { ...diff, abridged: false };
  const lines = { before: diff.before.text.split('\n'), after: diff.after.text.split('\n') };
  const lineOf = ({ text, start }: DiffSide) => text.slice(0, start).split('\n').length - 1;
  const marked = { before: lineOf(diff.before), after: lineOf(diff.after) };
  const sides = ['before', 'after'] as const;
  const cuts = sharedRuns(lines.before, lines.after)
    .map((run) => ({
      before: run.before + CONTEXT_LINES,
      after: run.after + CONTEXT_LINES,
      count: run.count - 2 * CONTEXT_LINES,
    }))
    .filter((cut) => cut.count > CONTEXT_LINES)
    .filter((cut) => sides.every((side) => marked[side] < cut[side] || marked[side] >= cut[side] + cut.count));

  const shorten = (side: (typeof sides)[number]): DiffSide => {
    let shift = 0;
    for (const cut of cuts.toReversed()) {
      const stub = `${HEADING} ${note.replace('{0}', String(cut.count))}`;
      const removed = lines[side].splice(cut[side], cut.count, stub);
      if (cut[side] < marked[side]) shift += stub.length - removed.join('\n').length;
    }
    const { start, end } = diff[side];
    return { ...diff[side], text: lines[side].join('\n'), start: start + shift, end: end + shift };
  };
  return { ...diff, before: shorten('before'), after: shorten('after'), abridged: cuts.length > 0 };
}

/** Where the two differ too much to align quickly, only their common start is found. */
function sharedRuns(earlier: string[], later: string[]): SharedLines[] {
  const changes = diffArrays(earlier, later, { maxEditLength: MAX_EDITS });
  if (!changes) {
    const different = earlier.findIndex((line, index) => line !== later[index]);
    return [{ before: 0, after: 0, count: different < 0 ? earlier.length : different }];
  }
  const runs: SharedLines[] = [];
  let [before, after] = [0, 0];
  for (const { added, removed, count } of changes) {
    if (!added && !removed) runs.push({ before, after, count });
    if (!added) before += count;
    if (!removed) after += count;
  }
  return runs;
}
