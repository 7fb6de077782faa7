/** Reads from two requests what the code at fault must do, and to which part of the request. */

import { type Cause, traits } from '../../common/causes';
import { type PromptField, plainKey, type Wanted } from '../flow/fields';
import type { Operation } from '../flow/operations';
import type { BlameQuery, PromptString } from '../types';

/** An operation, or a walk over a collection that has no fixed order. */
export type Behaviour = Operation | 'unordered';

/** What happened to a block of the history. */
export type Fate = 'removed' | 'inserted' | 'moved' | 'cut' | 'replaced' | 'reworded';

/** What the function at fault is there to do. */
export type Task = 'shorten' | 'rewrite' | 'remove' | 'insert' | 'select' | 'list' | 'mark' | 'compose';

export interface Symptom {
  wanted: Wanted;
  task?: Task;
  /** The behaviours that give this change: typically, possibly and rarely. */
  behaviours: [typical: Behaviour[], possible?: Behaviour[], rare?: Behaviour[]];
  /** Whether the change is in the items' content, as opposed to which items there are. Absent if it may be either. */
  level?: 'field' | 'content';
  /** The values, tools or kinds of block that changed. */
  names?: string[];
  /** Whether the line that sets the field is a suspect too. A key narrows that to the entry of this name. */
  suspectsField?: true | string;
  fate?: Fate;
  /** Set where text left the history, and all the replies stayed. */
  isContext?: boolean;
  /** What the code calls that text. */
  topics?: string[];
  /** Set where a text has the same words in another order. */
  isReordered?: boolean;
  /** The role of the block that changed. */
  role?: string;
}

/** The words by which code tests for each kind of block. */
export const BLOCK_NAMES = {
  thinking: ['thinking', 'reasoning', 'reasoning_content', 'redacted_thinking', 'thought'],
  image: ['image', 'image_url', 'input_image'],
  tool: ['tool', 'tool_result', 'tool_use', 'tool_calls', 'function_call', 'function_call_output', 'functionResponse'],
};

/** Other keys under which SDKs and frameworks take a setting. */
const SETTING_ALIASES: [RegExp, string[]][] = [
  [/^model/, ['model', 'modelid', 'modelname', 'deployment']],
  [
    /thinking|reasoning|effort|outputconfig/,
    [
      'thinking',
      'thinkingconfig',
      'thinkingbudget',
      'budgettokens',
      'reasoning',
      'reasoningeffort',
      'effort',
      'outputconfig',
    ],
  ],
  [/beta/, ['anthropicbeta', 'betas']],
  [
    /^(?:text|responseformat|outputformat)/,
    ['text', 'responseformat', 'textformat', 'outputformat', 'output', 'schema', 'outputtype', 'verbosity'],
  ],
  [/^baseurl|^provider/, ['baseurl', 'apibase', 'endpoint', 'provider']],
];

const TOOL_ARGUMENTS = /\/(?:arguments|args|content\/\d+\/input)\b/;

const history = (content: boolean): Wanted => ({ fields: ['messages'], content });

const symptoms: Partial<Record<Cause, (query: BlameQuery) => Symptom>> = {
  'volatile-time': (query) => ({ wanted: textAt(query), behaviours: [['clock']], suspectsField: true }),
  'volatile-id': (query) => ({
    wanted: textAt(query),
    behaviours: [['random'], ['hashes', 'clock']],
    suspectsField: true,
  }),
  'system-changed': (query) => {
    const isReordered = hasSameWords(query);
    const behaviours: Symptom['behaviours'] = isReordered
      ? [['unordered', 'shuffles', 'races', 'requeues'], ['sorts']]
      : [[], [], ['chooses', 'mayAdd']];
    return {
      wanted: textAt(query),
      behaviours,
      suspectsField: true,
      isReordered,
      task: isReordered ? undefined : 'compose',
    };
  },
  'tools-reordered': () => ({
    wanted: { fields: ['tools'], content: false },
    task: 'list',
    behaviours: [['unordered', 'shuffles', 'races', 'requeues', 'sorts'], ['prepends', 'gathers'], ['lists']],
    level: 'field',
  }),
  'tools-changed': (query) => {
    const names = toolsInOne(query);
    const wanted: Wanted = { fields: ['tools'], content: names.length === 0 };
    if (names.length > 0)
      return {
        wanted,
        task: 'select',
        behaviours: [
          ['filters', 'mayAdd'],
          ['chooses', 'keepsStart', 'removes'],
        ],
        level: 'field',
        names,
      };
    const key = /\/([a-z_]{4,})(?:\/\d+)?$/i.exec(query.path ?? '')?.[1];
    return {
      wanted,
      behaviours: [['unordered'], ['overwrites', 'clock', 'random'], ['chooses']],
      level: 'content',
      suspectsField: key,
      isReordered: hasSwapped(query),
    };
  },
  'key-order': (query) => ({
    wanted: { ...textAt(query), encoded: /\w*$/.exec(query.path ?? '')![0] },
    behaviours: [['sortsKeys', 'unordered', 'shuffles'], ['sorts'], ['encodes']],
    names: TOOL_ARGUMENTS.test(query.path ?? '') ? BLOCK_NAMES.tool : undefined,
  }),
  whitespace: (query) => ({ wanted: textAt(query), behaviours: respacing(query) }),
  'history-truncated': () => ({
    wanted: history(false),
    task: 'shorten',
    behaviours: [
      ['dropsOldest', 'fillsBudget'],
      ['skips', 'sorts'],
      ['filters', 'removes', 'keepsStart'],
    ],
    level: 'field',
  }),
  'history-edited': editedHistory,
  'no-breakpoint': () => ({ ...breakpoints(), behaviours: [['joins', 'filters', 'removes'], ['marks']] }),
  'breakpoint-misplaced': misplacedBreakpoint,
  'lookback-exceeded': breakpoints,
  'below-minimum': breakpoints,
  'never-cached': () => ({ wanted: { fields: ['system'], content: false }, behaviours: [[]], suspectsField: true }),
};

/** Undefined where no line of code is at fault. */
export function symptomOf(query: BlameQuery): Symptom | undefined {
  return traits[query.cause].about === 'key' ? changedSetting(query) : symptoms[query.cause]?.(query);
}

function breakpoints(): Symptom {
  return {
    wanted: { fields: ['system', 'messages'], settings: ['cachecontrol'], content: true },
    task: 'mark',
    behaviours: [['marks']],
  };
}

/** A breakpoint is also misplaced where the program adds text at the end of one request, and not to the history. */
function misplacedBreakpoint(query: BlameQuery): Symptom {
  const edited = query.before && query.earlierTexts.at(-1)?.tier === 'messages' ? editedHistory(query) : undefined;
  const isPassing = edited?.fate === 'cut' || edited?.fate === 'removed';
  return isPassing
    ? { ...breakpoints(), fate: edited.fate, role: edited.role, isContext: edited.isContext }
    : breakpoints();
}

function changedSetting({ cause, setting, path }: BlameQuery): Symptom {
  const usual = cause === 'model-changed' ? 'model' : cause === 'cache-key' ? 'prompt_cache_key' : '';
  const names = `${setting?.name ?? usual}/${(setting && path) || ''}`
    .split(/[./]/)
    .map(plainKey)
    .filter((name) => /[a-z]/.test(name));
  const aliases = SETTING_ALIASES.flatMap(([pattern, keys]) => (names.some((name) => pattern.test(name)) ? keys : []));
  const wanted: Wanted = { fields: [], settings: [...new Set([...names, ...aliases])], content: true };
  if (cause === 'cache-key') return { wanted, behaviours: [['random', 'clock', 'hashes']], suspectsField: true };
  // Of a list of values, such as beta flags, only those that come and go.
  const [before, after] = [setting?.before, setting?.after].map(
    (value): string[] => value?.match(/\w[\w.-]{2,}/g) ?? [],
  );
  const values = [...before!, ...after!].filter((value) => before!.includes(value) !== after!.includes(value));
  return {
    wanted,
    behaviours: [[], ['chooses', 'mayAdd', 'random']],
    names: values.slice(0, 6).sort(),
    suspectsField: true,
  };
}

/** A framework may take system text under a key of its own, and send it as a message. */
function textAt({ path = '/messages', texts }: BlameQuery): Wanted {
  const text = texts.find((one) => one.path.startsWith(path));
  const tier: PromptField =
    text?.tier ?? (path.startsWith('/tool') ? 'tools' : /system|instructions/i.test(path) ? 'system' : 'messages');
  const isSystem = tier === 'system' || text?.role === 'system' || text?.role === 'developer';
  const key = /\w*id$/i.exec(path)?.[0];
  return { fields: isSystem ? ['system', 'messages'] : [tier], content: true, ...(key && { id: plainKey(key) }) };
}

/** The tools that only one of the two requests has. */
export function toolsInOne({ texts, earlierTexts }: BlameQuery): string[] {
  const [now, then] = [texts, earlierTexts].map((list) =>
    list
      .filter(({ tier, path }) => tier === 'tools' && /\/\d+\/(?:function\/|toolSpec\/)?name$/.test(path))
      .map(({ text }) => text),
  );
  return [...now!, ...then!].filter((name) => now!.includes(name) !== then!.includes(name)).sort();
}

/** Whether each request has the other's string, in another place. */
function hasSwapped({ before, after, path, texts, earlierTexts }: BlameQuery): boolean {
  const list = path?.replace(/\d+$/, '') ?? '';
  const has = (all: PromptString[], text?: string) => all.some((one) => one.text === text && one.path.startsWith(list));
  return has(texts, before) && has(earlierTexts, after);
}

function hasSameWords({ before = '', after = '', index = 0 }: BlameQuery): boolean {
  if (before.length !== after.length || index >= before.length) return false;
  const end = before.length - commonEnd(before, after);
  // The same words may start just before the change, and end just after it.
  const words = (text: string) =>
    text
      .slice(Math.max(0, index - 80), end + 80)
      .split(/[^\p{L}\d]+/u)
      .sort()
      .join();
  return words(before) === words(after);
}

function respacing({ before = '', after = '' }: BlameQuery): Symptom['behaviours'] {
  const withTrimmedLines = (text: string) => text.replace(/^[ \t]+|[ \t]+$/gm, '');
  if (before.trim() === after.trim()) return [['trims'], ['respaces']];
  if (before.normalize('NFKC') === after.normalize('NFKC')) return [['normalises']];
  if (/^\s*[{[]/.test(after) && /[}\]]\s*$/.test(after)) return [['encodes', 'sortsKeys'], ['respaces']];
  return withTrimmedLines(before) === withTrimmedLines(after)
    ? [['trims', 'respaces']]
    : [['respaces'], ['trims', 'joins']];
}

function editedHistory(query: BlameQuery): Symptom {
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

function commonEnd(a: string, b: string): number {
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
