import { traits } from '../../common/causes';
import { hashText } from '../../common/hash';
import type { Prompt } from '../../providers/prompt';
import type { TextPlace } from '../verdict';
import { blocksOf, type Change, endOfChange, rangeOf } from './changes';
import type { Described } from './describe';
import type { Pair } from './pair';
import { longestLine } from './text';

/** How many letters make a label, and how many characters before a change are searched for them. */
const [LABEL_LETTERS, LABEL_REACH] = [16, 200];
/** How many characters of a prompt's longest line make its signature. */
const SIGNATURE = 40;

/** The place of a change in the system prompt, or ahead of static text in a first message. Others have none. */
export function textPlaceOf(change: Change, { cause, evidence }: Described, pair: Pair): TextPlace | undefined {
  const { tier, position, difference } = change;
  const { volatile } = traits[cause];
  const inOpening = tier === 'messages' && (!pair.link.continues || (volatile && position === pair.later.historyStart));
  if (tier !== 'system' && !inOpening) return undefined;
  const isInText = difference.index !== undefined && difference.pointer !== 'role';
  const [text, start] = isInText ? [difference.after, difference.index ?? 0] : ['', 0];
  return {
    block: position - rangeOf(pair.later, tier)[0],
    start,
    end: volatile || !isInText ? start : endOfChange(difference),
    label: labelAt(text, start, volatile ? evidence.lead : undefined),
    signature: signatureOf(pair.earlier, pair.later),
  };
}

/** The letters of a text, without the words that hold digits, as those may be values too. */
function letters(text: string): string {
  return text.replace(/[\w-]*\d[\w-]*/g, '').replace(/\P{L}+/gu, '');
}

/**
 * A hash of the words that introduce a change: those before a clock or an id, or else up to the line's last colon, or
 * else the end of the line before. The same words in an earlier line of the text make another label.
 */
function labelAt(text: string, index: number, lead: string | undefined): number {
  const lineStart = index === 0 ? 0 : text.lastIndexOf('\n', index - 1) + 1;
  const line = text.slice(Math.max(lineStart, index - LABEL_REACH), index);
  const introduction = lead?.replace(/^…/, '') ?? /^.*[:：=]/.exec(line)?.[0] ?? '';
  const own = letters(introduction).slice(-LABEL_LETTERS);
  if (!own) return hashText(letters(text.slice(Math.max(0, lineStart - LABEL_REACH), lineStart)).slice(-LABEL_LETTERS));
  const repeats = introduction.length > 1 ? timesBefore(text, introduction, lineStart) : 0;
  return hashText(`${own} ${repeats}`);
}

function timesBefore(text: string, words: string, end: number): number {
  let count = 0;
  for (let at = text.indexOf(words); at >= 0 && at < end; at = text.indexOf(words, at + 1)) count++;
  return count;
}

function signatureOf(earlier: Prompt, later: Prompt): number {
  const [was, is] = [earlier, later].map((prompt) => {
    const [heaviest] = blocksOf(prompt, 'system').sort((a, b) => b.weight - a.weight);
    return typeof heaviest?.content === 'string' ? heaviest.content : '';
  }) as [string, string];
  const line = longestLine(is);
  return hashText([line.slice(-SIGNATURE), line.slice(0, SIGNATURE)].find((words) => was.includes(words)) ?? '');
}
