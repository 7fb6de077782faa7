/** Reads from two requests what happened to an old message, and so what the code at fault must do. */

import type { Wanted } from '../flow/fields';
import type { BlameQuery, PromptString } from '../types';
import type { Symptom } from './symptom';

/** The words by which code tests for each kind of block. */
export const BLOCK_NAMES = {
  thinking: ['thinking', 'reasoning', 'reasoning_content', 'redacted_thinking', 'thought'],
  image: ['image', 'image_url', 'input_image'],
  tool: ['tool', 'tool_result', 'tool_use', 'tool_calls', 'function_call', 'function_call_output', 'functionResponse'],
};

export const TOOL_ARGUMENTS = /\/(?:arguments|args|content\/\d+\/input)\b/;

export const history = (content: boolean): Wanted => ({ fields: ['messages'], content });

export function editedHistory(query: BlameQuery): Symptom {
  if (query.lacksReasoning)
    return {
      wanted: history(true),
      task: 'remove',
      names: BLOCK_NAMES.thinking,
      behaviours: [['stores'], [], ['filters', 'removes']],
    };
  // The arguments of the model's own tool call came back in another form.
  if (query.index === undefined && !query.isBlockGone && TOOL_ARGUMENTS.test(query.path ?? '')) {
    return { wanted: history(true), behaviours: [['sortsKeys'], ['encodes']] };
  }
  const { before = '', after = '', index = 0, texts, earlierTexts } = query;
  const holding = (list: PromptString[], text: string) =>
    list.filter((one) => one.tier === 'messages' && one.text === text).length;
  const changed =
    earlierTexts.find(({ text }) => text === before) ?? earlierTexts.find(({ path }) => path === query.path);
  const role = changed?.role;
  const names = namesOfLostPart(query) ?? namesOfBlock(changed, query.blockKind);
  // No result comes without its call, so a new one in this place has replaced the old one, which a tool may have repeated.
  const isNewResult = query.blockKind === 'result' && holding(texts, after) > holding(earlierTexts, after);
  const stays = !isNewResult && holding(texts, before) >= Math.max(1, holding(earlierTexts, before));
  const wasThere =
    after === '' ||
    query.index === undefined ||
    holding(earlierTexts, after) > (holding(texts, after) > holding(earlierTexts, after) ? Infinity : 0);
  const items = { wanted: history(true), task: 'rewrite' as const, names, role };
  // Text that ends both requests was not pushed back by the reply. The program adds it to each request.
  const isTail = stays && earlierTexts.at(-1)?.text === before && texts.at(-1)?.text === before;
  // So it does a note in brackets or tags that comes again later, once a reply has taken the note's place.
  const isRenewed = stays && isAuthored(role) && isTagged(before) && keepsReplies(query);
  // A window takes the replies too, so text that goes alone is context that the program adds to one request.
  const isContext = (isAuthored(role) || isTagged(before)) && names.length === 0 && keepsReplies(query);
  // A question that goes with its reply has left the history, however like it the next question is.
  const next = changed && earlierTexts.slice(earlierTexts.indexOf(changed)).find((one) => one.role !== 'user');
  const isExchangeGone = role === 'user' && !stays && next?.role === 'assistant' && holding(texts, next.text) === 0;
  if (query.isBlockGone || isExchangeGone || isTail || isRenewed || (wasThere && !stays)) {
    if (isContext)
      return {
        ...items,
        fate: 'removed',
        task: 'insert',
        isContext,
        level: 'field',
        behaviours: [
          isRenewed ? ['filters', 'prepends'] : ['filters'],
          ['removes'],
          ['dropsOldest', 'fillsBudget', 'skips', 'overwrites', 'mayAdd', 'keepsStart'],
        ],
      };
    // A window drops the oldest replies first.
    const isInner = earlierTexts
      .slice(0, changed && earlierTexts.indexOf(changed))
      .some((one) => one.role === 'assistant');
    return {
      ...items,
      fate: 'removed',
      task: 'remove',
      level: role === 'user' && names.length === 0 ? 'field' : undefined,
      behaviours: [
        ['filters'],
        isInner ? ['removes'] : ['removes', 'dropsOldest', 'fillsBudget'],
        ['dropsOldest', 'fillsBudget', 'skips', 'overwrites', 'mayAdd', 'keepsStart'],
      ],
    };
  }
  if (stays)
    return {
      ...items,
      fate: wasThere ? 'moved' : 'inserted',
      task: 'insert',
      behaviours: [['prepends', 'requeues', 'shuffles', 'unordered'], ['sorts', 'races', 'filters'], ['mayAdd']],
      level: 'field',
    };
  const tail = commonEnd(before.slice(index), after.slice(index));
  const [lost, gained] = [before.length - index - tail, after.length - index - tail];
  // A message that the program puts ahead of the history spoils all that follows, whatever wrote the message's text.
  const isAhead = role === 'user' && index < 200 && /^\/\w+\/[01]\//.test(query.path ?? '');
  if (gained === 0)
    return {
      ...items,
      fate: 'cut',
      isContext,
      task: isContext && role !== 'system' ? 'insert' : 'rewrite',
      behaviours: [
        ['overwrites'],
        ['keepsStart', 'replacesText', 'chooses', ...(isAhead ? ['prepends' as const] : [])],
        ['skips', 'dropsOldest', 'filters'],
      ],
    };
  const fate = lost > 2 * gained + 40 || index + tail < after.length / 4 ? 'replaced' : 'reworded';
  if (isAhead) {
    return {
      ...items,
      fate,
      task: 'insert',
      behaviours: [
        ['prepends', 'overwrites'],
        ['keepsStart', 'replacesText'],
      ],
    };
  }
  return {
    ...items,
    fate,
    behaviours: [['overwrites'], ['keepsStart', 'replacesText', 'chooses'], ['encodes', 'dropsOldest', 'removes']],
  };
}

/** Whether the user or the program writes in this role, as opposed to the model or a tool. */
export function isAuthored(role: string | undefined): boolean {
  return role !== 'tool' && role !== 'assistant';
}

/** A program may add such text to a reply too. */
function isTagged(text: string): boolean {
  return /^\s*(?:<(?!think)[\w-]+[ >]|\[[a-z][^\]\n]*\](?!\())/i.test(text);
}

function keepsReplies({ texts, earlierTexts }: BlameQuery): boolean {
  const kept = new Set(texts.map(({ text }) => text));
  return earlierTexts.every(({ role, text }) => isAuthored(role) || kept.has(text) || isTagged(text));
}

export function commonEnd(a: string, b: string): number {
  let length = 0;
  while (length < Math.min(a.length, b.length) && a.at(-1 - length) === b.at(-1 - length)) length++;
  return length;
}

/** An image may be gone from a result that stays. */
function namesOfLostPart({ path = '', texts, earlierTexts }: BlameQuery): string[] | undefined {
  const message = /^\/\w+\/\d+\//.exec(`${path}/`)?.[0];
  const hasImage = (list: PromptString[]) =>
    list.some((one) => message && one.path.startsWith(message) && BLOCK_NAMES.image.includes(one.text));
  return hasImage(earlierTexts) && !hasImage(texts) ? BLOCK_NAMES.image : undefined;
}

function namesOfBlock(text: PromptString | undefined, kind: string | undefined): string[] {
  if (kind === 'thinking' || /thinking|reasoning|signature/.test(text?.path ?? '')) return BLOCK_NAMES.thinking;
  if (kind === 'media' || /image/.test(text?.path ?? '')) return BLOCK_NAMES.image;
  return text?.role === 'tool' || kind === 'result' || kind === 'call' ? BLOCK_NAMES.tool : [];
}
