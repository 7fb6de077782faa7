/** How the caches of the servers that users run themselves behave. */

import { asString, type JsonObject } from '../common/json';
import type { Server } from './endpoints';
import { automatic, HOUR, MINUTE } from './models';
import type { Rules } from './rules';
import { salts, setting, templateSettings, thinkingSettings, toolChoice } from './settings';

/** The model's chat template decides what a setting changes, and the log does not have the template. */
const settings = [
  ...salts,
  ...templateSettings,
  ...thinkingSettings,
  toolChoice('perhaps'),
  setting('tools', ['/lora', '/lora_path']),
  setting('perhaps', ['/id_slot'], '-1'),
  // Ollama loads the model again when one of these changes.
  ...['num_ctx', 'num_batch', 'num_gpu'].map((option) => setting('perhaps', [`/options/${option}`])),
];

const byToken: Rules = {
  ...automatic,
  selfHosted: true,
  minimum: 1,
  step: 1,
  recomputes: 1,
  lifetimeMs: Infinity,
  maxLifetimeMs: Infinity,
  assumptions: ['order'],
  systemFirst: true,
  cachesReply: true,
  settings,
};
const byBlock: Rules = { ...byToken, minimum: 16, step: 16, assumptions: ['order', 'step'] };

const turnedOff: Partial<Rules> = { writes: 'never', neverBecause: 'request' };

const msPerUnit = new Map([
  ['s', 1000],
  ['m', MINUTE],
  ['h', HOUR],
]);

/** Ollama drops its cache with the model. `keep_alive` is in seconds or as in `10m`, and below zero means for ever. */
function ollamaLifetime({ keep_alive: given }: JsonObject): Partial<Rules> | undefined {
  const text = typeof given === 'number' ? `${given}s` : asString(given);
  const parts = [...(text?.matchAll(/([\d.]+)([smh]|$)/g) ?? [])];
  if (parts.length === 0) return undefined;
  const ms = parts.reduce((sum, [, count, unit]) => sum + Number(count) * (msPerUnit.get(unit ?? '') ?? 1000), 0);
  if (ms === 0) return turnedOff;
  // Other clients may keep the model loaded, so there is no longest lifetime.
  return { lifetimeMs: text?.startsWith('-') ? Infinity : ms, assumptions: ['order'] };
}

const llamaCppCaching = (body: JsonObject) => (body.cache_prompt === false ? turnedOff : undefined);

export const serverRules: Record<Exclude<Server, 'gateway'>, Rules> = {
  'llama.cpp': { ...byToken, forRequest: llamaCppCaching },
  sglang: byToken,
  vllm: byBlock,
  ollama: { ...byToken, lifetimeMs: 5 * MINUTE, assumptions: ['order', 'lifetime'], forRequest: ollamaLifetime },
  other: { ...byBlock, forRequest: (body) => llamaCppCaching(body) ?? ollamaLifetime(body) },
};
