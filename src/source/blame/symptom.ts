/** Reads from two requests what the code at fault must do, and to which part of the request. */

import { type Cause, traits } from '../../common/causes';
import { type PromptField, plainKey, type Wanted } from '../flow/fields';
import type { Operation } from '../flow/operations';
import type { BlameQuery, PromptString } from '../types';
import { BLOCK_NAMES, commonEnd, editedHistory, history, TOOL_ARGUMENTS } from './history';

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
