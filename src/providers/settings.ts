import type { Cause } from '../common/causes';
import { asArray, asString, isObject, type JsonObject } from '../common/json';
import { rememberingLast } from '../common/memo';
import { firstPresent } from './apis';
import type { Rules, SettingRule } from './rules';

/** Something outside the prompt's text that is part of the cache key. Those at their default are left out. */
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

export function settingsOf(
  body: JsonObject,
  headers: JsonObject | undefined,
  rules: Rules,
  hasImage: boolean,
): Setting[] {
  const settings: Setting[] = [];
  const betas = rules.keysOnBetas && betasOf(body, headers);
  if (betas) settings.push({ name: 'anthropic-beta', value: betas, loses: 'tools', cause: 'headers-changed' });
  for (const { pointers, loses, cause, defaults } of rules.settings) {
    const field = firstPresent(body, pointers);
    if (!field) continue;
    const value = asString(field.value) ?? JSON.stringify(sortedEnvelope(field.value));
    const name = field.pointer.slice(1).replaceAll('/', '.');
    if (!defaults.includes(value)) settings.push({ name, pointer: field.pointer, value, loses, cause });
  }
  if (rules.keysOnBetas && hasImage) {
    settings.push({ name: 'images', value: 'some', loses: 'messages', cause: 'params-changed' });
  }
  return settings;
}

function sortedEnvelope(value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** It is the set that counts, not the order or the spacing. */
function betasOf(body: JsonObject, headers: JsonObject = {}): string {
  const header = Object.keys(headers).find((name) => name.length === 14 && name.toLowerCase() === 'anthropic-beta');
  const given = header ? headers[header] : (body.anthropic_beta ?? body.betas);
  if (given === undefined) return '';
  return asSet(asString(given) ?? asArray(given).join(','));
}

const asSet = rememberingLast((list: string) =>
  [...new Set(list.split(',').map((name) => name.trim()))].filter(Boolean).sort().join(', '),
);
