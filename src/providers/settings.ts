/** The parts of a request outside its text that are in the cache key. */

import type { Cause } from '../common/causes';
import { asArray, asObject, asString, isObject, type JsonObject } from '../common/json';
import { fieldPaths, firstPresent, headerValue } from './field-path';
import { escapeKey } from './fields';
import type { Rules, SettingRule } from './rules';

/** One setting of one request. Those at their default are left out. */
export interface Setting {
  name: string;
  /** Its field in the request, if it has one. */
  pointer?: string;
  value: string;
  loses: SettingRule['loses'];
  cause: Cause;
  /** The setting exists to keep tenants' caches apart. */
  isolates?: boolean;
}

export function setting(loses: SettingRule['loses'], pointers: string[], ...defaults: string[]): SettingRule {
  return { loses, paths: fieldPaths(...pointers), defaults, cause: 'params-changed' };
}

export const toolChoice = (loses: SettingRule['loses']) =>
  setting(loses, ['/tool_choice', '/toolConfig/toolChoice'], 'auto', '{"type":"auto"}', '{"auto":{}}');

export const cacheKey: SettingRule = { ...setting('tools', ['/prompt_cache_key']), cause: 'cache-key' };

/** vLLM's name, and SGLang's. */
export const salts = ['/cache_salt', '/extra_key'].map(
  (pointer): SettingRule => ({ ...setting('tools', [pointer]), cause: 'cache-key', isolates: true }),
);

export const thinkingSettings = [
  '/thinking',
  '/think',
  '/reasoning',
  '/reasoning_effort',
  '/enable_thinking',
  '/preserve_thinking',
].map((pointer) => setting('perhaps', [pointer]));

/** What an open model's chat template is given besides the messages. */
export const templateSettings: SettingRule[] = [
  { ...setting('perhaps', ['/chat_template_kwargs']), nested: true },
  { ...setting('perhaps', ['/mm_processor_kwargs']), nested: true },
  setting('perhaps', ['/chat_template', '/template']),
  setting('perhaps', ['/documents']),
];

export function settingsOf(body: JsonObject, headers: JsonObject | undefined, rules: Rules): Setting[] {
  const settings: Setting[] = [];
  const betas = rules.keysOnBetas && betasOf(body, headers);
  if (betas) settings.push({ name: 'anthropic-beta', value: betas, loses: 'tools', cause: 'headers-changed' });
  // Logs of an SDK's arguments have these fields apart, where the wire has them in the body.
  const extra = asObject(body.extra_body);
  for (const rule of rules.settings) {
    const inBody = firstPresent(body, rule.paths);
    const field = inBody ?? (extra && firstPresent(extra, rule.paths));
    if (field) {
      const { value } = field;
      const pointer = inBody ? field.pointer : `/extra_body${field.pointer}`;
      const name = field.pointer.slice(1).replaceAll('/', '.');
      if (!rule.nested || !isObject(value)) add(settings, rule, name, value, pointer);
      else
        for (const key of Object.keys(value).sort())
          add(settings, rule, `${name}.${key}`, value[key], `${pointer}/${escapeKey(key)}`);
    } else if (rule.header) add(settings, rule, rule.header, headerValue(headers, rule.header));
  }
  return settings;
}

/** Anthropic's key says whether the prompt has any image. */
export const hasImages: Setting = { name: 'images', value: 'some', loses: 'messages', cause: 'params-changed' };

function add(settings: Setting[], rule: SettingRule, name: string, given: unknown, pointer?: string): void {
  if (given === undefined || given === null) return;
  const value = asString(given) ?? JSON.stringify(withSortedKeys(given));
  if (rule.defaults.includes(value)) return;
  const loses = rule.likelyDefaults?.includes(value) ? 'perhaps' : rule.loses;
  settings.push({ name, pointer, value, loses, cause: rule.cause, isolates: rule.isolates });
}

/** Only the outer keys are sorted, as the order inside a schema reaches the model. */
function withSortedKeys(value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** The set of betas counts, and their order and spacing do not. */
function betasOf(body: JsonObject, headers: JsonObject | undefined): string {
  const given = headerValue(headers, 'anthropic-beta') ?? body.anthropic_beta ?? body.betas;
  if (given === undefined) return '';
  const names = (asString(given) ?? asArray(given).join(',')).split(',').map((name) => name.trim());
  return [...new Set(names)].filter(Boolean).sort().join(', ');
}
