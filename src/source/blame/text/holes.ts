import type { PartOrigin } from '../../align/constants';
import { type WalkDirection, type Trail, walk } from '../../align/walk';
import { bitsOf } from '../../text/flat';
import { type Hole, literalsOf, type Part } from '../../text/template';
import { type Candidate, evidenceOf, SEED } from './candidate';
import type { TextChange, RequestSide } from './change';

/** How many parts on each side of a hole are looked for in its value. */
const NEARBY = 60;

/** Supposes that the divergence is in a hole, for which the parts from `first` to `last` stand. */
export function* atHole(
  parts: Part[],
  origin: PartOrigin,
  { branch }: Hole,
  first: number,
  last: number,
  change: TextChange,
): Generator<Candidate> {
  const from = (side: RequestSide, direction: WalkDirection) =>
    walk(parts, { part: direction > 0 ? last : first, at: side.at, branch }, side.haystack, direction);
  const left = from(change.after, -1);
  const after = from(change.after, 1);
  // With its text missing on both sides it is out, and with all of it there the other request has nothing to add.
  if (!left.clean && !after.clean && left.bits + after.bits < 0) return;
  const rights = { after, before: after.missed === 0 && after.matched > 0 ? after : from(change.before, 1) };
  const side = rights.before.bits > rights.after.bits + 20 ? 'before' : 'after';
  const right = rights[side];
  if (left.matches.length + right.matches.length === 0) return;

  const { haystack, at } = change[side];
  const { text } = haystack;
  const [lead, trail] = [left.matches[0], right.matches[0]];
  const toLeft = lead && change.after.at - lead.at - lead.length;
  const toRight = trail && trail.at - at;
  const written = text.slice(at - (toLeft ?? 0), at);
  // The text that should end the value is there, but on the wrong side of the divergence.
  if (!right.clean && closes(parts, last, 1, written)) return;
  if (!left.clean && toRight && closes(parts, first, -1, text.slice(at, at + toRight))) return;
  const lineStart = at - (at > 0 ? text.lastIndexOf('\n', at - 1) + 1 : 0);
  const lineEnd = (text.indexOf('\n', at) + 1 || text.length + 1) - 1 - at;
  // A value that starts on a line of its own may take many lines; one after a label seldom does.
  const isAdrift =
    toLeft === undefined
      ? toRight! > lineEnd + 1 && !right.breaksLine
      : toRight === undefined &&
        toLeft > lineStart &&
        (!left.breaksLine || /\n#+ /.test(text.slice(at - toLeft + 1, at)));
  // Text that was written on the same condition as the hole shows that the hole was written too.
  const isBound = branch !== 0 && [lead, trail].some((match) => match?.literal.branch === branch);
  // A value that holds a line which ends as its own should is more likely several turns of a loop.
  const closer = parts[last + 1];
  const isOverlong =
    closer?.kind === 'text' && closer.text.length > 1 && written.includes(`${closer.text.split('\n')[0]}\n`);
  // With the template's text resuming at the divergence in both requests, the value was the same in both.
  const hasEnded = (['after', 'before'] as const).every((one) => {
    const [next] = (one === 'after' ? after : from(change.before, 1)).matches;
    return next?.at === change[one].at && next.length >= 5;
  });
  yield {
    ...origin,
    change: 'value',
    side,
    bits: left.bits + Math.max(rights.after.bits, rights.before.bits) + (isBound ? 4 : 0) - (isOverlong ? 12 : 0),
    clean: left.clean && (right.clean || rights.before.clean),
    left: toLeft,
    right: toRight,
    ...evidenceOf(left, right, at),
    reach: [toLeft ?? (right.breaksLine ? Infinity : lineStart), toRight ?? (left.breaksLine ? Infinity : lineEnd)],
    loose: isAdrift || hasEnded || overruns(parts, first, last, left, rights, change),
  };
}

/**
 * Whether, in both requests, other text of the template has begun by the divergence, so that the value would have to
 * hold it. That happens where the walk has passed over a condition or a turn of a loop.
 */
function overruns(
  parts: Part[],
  first: number,
  last: number,
  left: Trail,
  rights: Record<keyof TextChange, Trail>,
  change: TextChange,
): boolean {
  const [lead] = left.matches;
  if (!lead) return false;
  const { branch } = parts[first]!;
  const others = literalsOf([
    ...parts.slice(Math.max(0, first - NEARBY), first),
    ...parts.slice(last + 1, last + NEARBY),
  ]);
  return (['after', 'before'] as const).every((side) => {
    const { haystack, at } = change[side];
    return others.some((literal) => {
      // A loop that starts with this hole has written its text before, and a value may hold examples of fixed text.
      if (literal.branch === branch && branch !== 0 && lead.literal.branch !== branch) return false;
      const isPlaced = [left, rights[side]].some(({ matches }) =>
        matches.some((match) => match.literal === literal && match.index === 0),
      );
      if (isPlaced && literal.branch === 0 && !rights[side].matches.some((match) => match.at === at)) return false;
      const head = literal.text.slice(0, 4 * SEED);
      return (
        bitsOf(head) >= 30 &&
        haystack.mayHold(head, 0, head.length) &&
        haystack.text.slice(lead.at + lead.length, at + head.length).includes(head)
      );
    });
  });
}

/** Whether some text has the near end of the next literal in a direction. */
function closes(parts: Part[], from: number, direction: WalkDirection, text: string): boolean {
  const [next] = literalsOf(
    direction > 0 ? parts.slice(from + 1, from + 3) : parts.slice(Math.max(0, from - 2), from).reverse(),
  );
  const end = direction > 0 ? next?.text.slice(0, 2 * SEED) : next?.text.slice(-2 * SEED);
  return end !== undefined && bitsOf(end) >= 15 && text.includes(end);
}
