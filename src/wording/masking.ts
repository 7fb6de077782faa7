/** Takes the log's own text out of results that will be shared. Per-user values are what breaks caches. */

import { t } from '@vscode/l10n';
import type { Evidence } from '../analysis/results';
import { type Cause, traits } from '../common/causes';
import type { Report } from '../engine/api';
import { exact } from './numbers';

/** The strings of the evidence that are codes. Any other string is taken for log text. */
const codes = new Set(['tier', 'variant', 'server']);

/** The keys of the providers' request shapes. A key inside a tool's arguments or schema may be private. */
const requestKey =
  /^(\d+|system|systemInstruction|system_instruction|instructions|messages|contents|input|content|parts|text|role|tools|toolConfig|toolSpec|function|functionDeclarations|name|description|input_schema|inputSchema|parameters|properties|tool_calls|arguments|args|output|toolUse|toolResult|functionCall|functionResponse|response|thinking|source|data|json)$/;

/** A problem or a finding whose quoted values are replaced by their kinds, such as "<new date or time>". */
export function masked<T extends { cause?: Cause; evidence: Evidence; path?: string }>(result: T): T {
  const { cause, evidence, path } = result;
  const kept = Object.entries(evidence).filter(([field, value]) => typeof value !== 'string' || codes.has(field));
  const safe: Evidence = Object.fromEntries(kept);
  const { before, after, name, providerReason } = evidence;
  // Model names are in every report already.
  const isPublic = cause === 'model-changed';
  if (before !== undefined) safe.before = isPublic ? before : before && t('<old {0}>', kindOf(before, evidence));
  if (after !== undefined) safe.after = isPublic ? after : after && t('<new {0}>', kindOf(after, evidence));
  // The name of a setting is the provider's, and the name of a tool may be the user's.
  if (name !== undefined) safe.name = cause && traits[cause].about === 'key' ? name : t('<name>');
  if (providerReason !== undefined && /^\w+$/.test(providerReason)) safe.providerReason = providerReason;
  return { ...result, evidence: safe, path: path?.replace(/[^/]+/g, (key) => (requestKey.test(key) ? key : '*')) };
}

export function maskedReport(report: Report): Report {
  const { problems, findings, variants, conversations, internalErrors, comparison } = report;
  return {
    ...report,
    problems: problems.map(masked),
    findings: findings.map(masked),
    variants: variants.map(masked),
    conversations: conversations.map((conversation) => ({ ...conversation, title: '' })),
    // The message of an error can quote the value that caused the error.
    internalErrors: internalErrors.map((error) => ({ ...error, message: t('<masked>') })),
    comparison: comparison && {
      ...comparison,
      fixed: comparison.fixed.map(masked),
      remaining: comparison.remaining.map(masked),
      introduced: comparison.introduced.map(masked),
      unconfirmed: comparison.unconfirmed.map(masked),
    },
  };
}

function kindOf(text: string, { lead = '', trail = '' }: Evidence): string {
  const value = text.trim();
  if (value === '') return t('whitespace');
  // Only the name may have changed.
  if (/^\S+@\S+$/.test(`${lead.split(/\s/).at(-1)}${value}${trail.split(/\s/)[0]}`)) return t('email address');
  if (value.length < 60 && /\d:\d\d|\d{4}[-/]\d\d/.test(value)) return t('date or time');
  if (/^[-+$€£]?[\d.,]+%?$/.test(value)) return t('number');
  if (/^(?=.*\d)[\w-]{6,}$/.test(value)) return t('id');
  if (/^[\p{L}_-]+$/u.test(value) && value.length < 30) return t('word');
  return value.endsWith('…') ? t('long text') : t('text of {0} characters', exact(value.length));
}
