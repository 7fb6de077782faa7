/** What the code looks like that is at fault for each cause, where no text leads to it. */

import type { Cause } from '../../common/causes';
import { CLOCK, RANDOM } from '../lenses/volatility';
import type { BlameQuery } from '../types';
import { settingRule } from './settings';
import { anySpelling, HISTORY_PHRASES, key, REQUEST, REQUEST_PHRASES, type Rule, type Sign, sign } from './signs';
import { whitespaceRule } from './whitespace';

const HISTORY = /messages?|msgs?|history|transcript|conversation|turns|contents|\bitems\b|exchanges|memory|window/i;
const TOOLS = /tool|function_?decl|specs?\b|skill|plugin|mcp/i;
const DROPS = sign(
  /\.(?:filter|retain)\(|\bdel \w|\bdelete[ (]\w|\.(?:pop|remove|splice)\(|\bfor \w+ in .* if |\bcontinue\b/,
  2,
);
const BLOCK_TYPES: Sign = {
  pattern: /[!=]==?\s*["'](?:redacted_)?(?:thinking|reasoning|image\w*|tool_result)["']|\breasoning_content\b/,
  weight: 2,
  quoted: true,
};
const MARKERS: Rule = {
  phrases: ['cache_control', 'cache point', 'ephemeral', 'cache breakpoint'],
  signs: [
    key('cache_control', 7),
    key('cachePoint', 7),
    key('prompt_cache_breakpoint', 7),
    sign(/EphemeralParam\b/, 4),
  ],
};

/** The tools that only one of the two requests has. */
export function toolsInOne({ texts, earlierTexts }: BlameQuery): string[] {
  const [now, then] = [texts, earlierTexts].map((list) =>
    list
      .filter(({ tier, path }) => tier === 'tools' && /\/\d+\/(?:function\/|toolSpec\/)?name$/.test(path))
      .map(({ text }) => text),
  );
  return [...now!, ...then!].filter((name) => now!.includes(name) !== then!.includes(name));
}

function valueRule(pattern: RegExp, phrases: string[]): Rule {
  return {
    phrases: [...phrases, 'system', 'prompt', 'role', 'content'],
    signs: [sign(pattern, 3)],
    subject: /system|prompt|instruction|message|content|\btext\b/i,
  };
}

const rules: Partial<Record<Cause, (query: BlameQuery) => Rule>> = {
  'volatile-time': () => valueRule(CLOCK, ['now', 'datetime now', 'time now', 'new date', 'strftime', 'timestamp']),
  'volatile-id': () => valueRule(RANDOM, ['uuid', 'random', 'nanoid', 'token hex']),
  'system-changed': () => ({
    phrases: ['system', 'system prompt', 'instructions', ...REQUEST_PHRASES],
    signs: ['system', 'system_instruction', 'instructions', 'system_prompt']
      .map((name) => key(name, 2))
      .concat(sign(/role["']?\s*[:=]\s*["'](?:system|developer)/i, 4)),
  }),
  'tools-reordered': () => ({
    phrases: ['tools', 'tool', 'registry', 'shuffle', 'hash map', 'range', 'list tools', 'input schema'],
    signs: [
      sign(
        /\bshuffle\(|\bas_completed\(|\bimap_unordered\(|\bFuturesUnordered\b|\bbuffer_unordered\(|\bjoin_next\(/i,
        6,
      ),
      sign(
        /\bPromise\.all(?:Settled)?\(|\bgo func\(|\.forEach\(async|\breaddir(?:Sync)?\(|\b(?:move_to_end|unshift)\(/,
        4,
      ),
      sign(
        /\b(?:sort|sorted|toSorted|sort_by\w*|Slice(?:Stable)?|SortFunc)\((?=.*(?:score|count|us(?:e|age)|recen|rank|relevan|priorit|similar|random|freq|hits|last))/i,
        6,
      ),
      sign(/\bObject\.(?:values|keys|entries)\(|\bnew Set\(|\.values\(\)/, -1),
      key('tools', -1),
    ],
    subject: TOOLS,
    unordered: 7,
  }),
  'tools-changed': (query) => {
    const names = toolsInOne(query).slice(0, 3);
    // Where a tool was edited, the key of its schema that differs.
    const field = names.length > 0 ? undefined : /\/([a-z_]{4,})(?:\/\d+)?$/i.exec(query.path ?? '')?.[1];
    return {
      phrases: ['tools', 'tool', ...names, field ?? '', 'input schema'],
      signs: [
        ...(field && field !== 'tools' ? [key(field, 4)] : []),
        ...names.map((name) => ({ pattern: new RegExp(anySpelling(name), 'i'), weight: 2, quoted: true })),
        sign(
          /\btools?\w*(?:\.(?:push|append|extend|filter|retain)\(| \+= | = append\()|\bfor \w+ in \w*tools\w* if /i,
          4,
        ),
        sign(/\.(?:filter|retain)\(|\bfor \w+ in .* if /, 1),
        key('tools', 0),
      ],
      subject: TOOLS,
    };
  },
  'key-order': () => ({
    phrases: [
      'properties',
      'schema',
      'marshal json',
      'hash map',
      'arguments',
      'serialize',
      'json dumps',
      'input schema',
      'tool',
    ],
    signs: [
      sign(/\bHashMap</, 3),
      sign(/\bsort_keys\s*=\s*True|\bjsonb\b|\bstructpb\.|\bMessageToDict\(|\bshuffle\(/i, 4),
      sign(
        /\bjson\.(?:dumps|Marshal|Unmarshal)\(|\bJSON\.stringify\(|\bObject\.(?:fromEntries|assign)\(|\bserde_json::to_(?:string|value)\(/,
        1,
      ),
    ],
    subject: /schema|propert|param|argument|\bargs\b|marshal|serial|encode|tool|\binput\b/i,
    unordered: 6,
  }),
  whitespace: whitespaceRule,
  'history-truncated': () => ({
    phrases: [
      ...HISTORY_PHRASES,
      'max messages',
      'max turns',
      'max history',
      'window',
      'trim',
      'truncate',
      'maxlen',
      'keep last',
    ],
    signs: [
      sign(
        /\[\s*-[^\]:]+:\s*\]|\.slice\(\s*-|\[\s*len\(.*\)\s*-.*:\s*\]|\[.*\.len\(\).*\.\.\s*\]|(?<![tT]ext)\.slice\([^,]*\.length\s*-|\btakeLast\(|\.last\(\w/,
        6,
      ),
      sign(
        /\.(?:shift|popleft|pop_front|removeFirst)\(\)|\.(?:pop|remove)\([012]\)|\.(?:splice|drain|split_off)\(|\bdel \S+\[[^\]]*[\d:]|\bmaxlen\s*=|\btrim_?messages\(|\bltrim\(/i,
        6,
      ),
      sign(/\[[\w.+ ]+:\s*\]|\[[\w.+ ]+\.\.\s*\]|\.(?:slice|skip|subList)\(\s*(?!0)\w|\.rev\(\)\.take\(/, 3),
      { pattern: /\bDESC\s+LIMIT\b/i, weight: 5, quoted: true },
    ],
    subject: HISTORY,
  }),
  'history-edited': ({ index = 0 }) => ({
    phrases: [...HISTORY_PHRASES, 'tool result', 'thinking', 'reasoning', 'prune', 'truncate', 'redact'],
    signs: [
      sign(/(?:\.|\[["'])(?:content|text|output|arguments|parts)(?:["']\])?\s*\+?=(?!=)/i, 4),
      sign(/\.\.\.\w+,\s*(?:content|text|output):|\*\*\w+,\s*["'](?:content|text|output)["']:/, 3),
      sign(/\[\s*:\s*\w+\s*\]|\.(?:slice|substring)\(0,(?! ?-)|\[\.\.\w+\]|\.truncate\(/, 3),
      // Strings that start alike are one block, rewritten.
      ...(index < 40 ? [BLOCK_TYPES] : []),
      DROPS,
    ],
    subject: /content|messages?|msg|history|transcript|block|result|output/i,
  }),
  compaction: () => ({
    phrases: [...HISTORY_PHRASES, 'compact', 'summarize', 'summary'],
    signs: [sign(/\b\w*(?:compact|summari[sz]e|condense)\w*\(/i, 4)],
    subject: HISTORY,
  }),
  'model-changed': (query) => settingRule(query, ['model', 'model_id']),
  'params-changed': (query) =>
    settingRule(
      query,
      /thinking|reasoning|effort|^$/i.test(query.setting?.name ?? '')
        ? ['thinking', 'reasoning_effort', 'effort', 'budget_tokens']
        : [],
    ),
  'headers-changed': (query) => settingRule(query, ['anthropic-beta', 'betas']),
  'cache-key': (query) => {
    const rule = settingRule(query, ['prompt_cache_key']);
    return { ...rule, signs: [...rule.signs, REQUEST] };
  },
  'no-breakpoint': () => ({ phrases: REQUEST_PHRASES, signs: [REQUEST, key('max_tokens', 1)] }),
  'breakpoint-misplaced': () => MARKERS,
  'lookback-exceeded': () => MARKERS,
  'below-minimum': () => MARKERS,
  'ttl-expired': () => MARKERS,
  'concurrent-cold': () => ({
    phrases: [...REQUEST_PHRASES, 'asyncio gather', 'promise all', 'thread pool executor', 'go func', 'join all'],
    signs: [
      sign(
        /\bgather\(|\bPromise\.all(?:Settled)?\(|\bThreadPoolExecutor\(|\bTaskGroup\(|\bgo func\(|\bjoin_all\(|\bbuffer_unordered\(/,
        4,
      ),
    ],
    subject: /messages|completion|responses|llm|model|agent|client/i,
  }),
};

export function ruleFor(query: BlameQuery): Rule | undefined {
  return rules[query.cause]?.(query);
}
