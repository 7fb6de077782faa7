/** Takes the log's own text out of results that will be shared. Per-user values are what breaks caches. */

import { t } from '@vscode/l10n';
import type { Evidence } from '../analysis/results';
import type { Cause } from '../common/causes';
import { exact } from './numbers';

/** The strings of the evidence that are codes. Any other string is taken for log text. */
const codes = new Set(['tier', 'variant']);

/** The keys of the providers' request shapes. A key inside a tool's arguments or schema may be private. */
const requestKey =
  /^(\d+|system|systemInstruction|system_instruction|instructions|messages|contents|input|content|parts|text|role|tools|toolConfig|toolSpec|function|functionDeclarations|name|description|input_schema|inputSchema|parameters|properties|tool_calls|arguments|args|output|toolUse|toolResult|functionCall|functionResponse|response|thinking|source|data|json)$/;

/** A problem or a finding whose quoted values are replaced by their kinds, such as "<a date or time>". */
export function masked<T extends { cause?: Cause; evidence: Evidence; path?: string }>(result: T): T {
  const { cause, evidence, path } = result;
  const kept = Object.entries(evidence).filter(([field, value]) => typeof value !== 'string' || codes.has(field));
  const safe: Evidence = Object.fromEntries(kept);
  const { before, after, name, tier, providerReason } = evidence;
  // Model names are in every report already.
  const mask = cause === 'model-changed' ? (text: string) => text : kindOf;
  if (before !== undefined) safe.before = before && mask(before);
  if (after !== undefined) safe.after = after && mask(after);
  if (name !== undefined) safe.name = tier === 'tools' && path !== undefined ? t('<a name>') : name;
  if (providerReason !== undefined && /^\w+$/.test(providerReason)) safe.providerReason = providerReason;
  return { ...result, evidence: safe, path: path?.replace(/[^/]+/g, (key) => (requestKey.test(key) ? key : '*')) };
}

function kindOf(text: string): string {
  const value = text.trim();
  if (value === '') return t('<whitespace>');
  if (value.length < 60 && /\d:\d\d|\d{4}[-/]\d\d/.test(value)) return t('<a date or time>');
  if (/^[-+$€£]?[\d.,]+%?$/.test(value)) return t('<a number>');
  if (/^\S+@\S+$/.test(value)) return t('<an email address>');
  if (/^(?=.*\d)[\w-]{6,}$/.test(value)) return t('<an id>');
  if (/^[\p{L}_-]+$/u.test(value) && value.length < 30) return t('<a word>');
  return value.endsWith('…') ? t('<a long text>') : t('<text of {0} characters>', exact(value.length));
}
