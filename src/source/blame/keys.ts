/** A log repeats a fault thousands of times. These keys say when two of its divergences are the same question. */

import { traits } from '../../common/causes';
import type { Inquiry } from './inquiry';
import type { Symptom } from './symptom';
import { searchedTexts } from './text';

const NUMBER = /\b[\da-f]{4,}\b|\d+/g;
/** The longest value that is known again by the text on its two sides. */
const SHORT_VALUE = 200;

/** No place in the source is told from another by the numbers that it is given. */
function withoutNumbers(text: string): string {
  return text.replace(NUMBER, '#');
}

/** All that the providers of evidence read of a divergence. */
export function queryKey({ query, sentBy }: Inquiry, symptom: Symptom | undefined): string {
  const searched = symptom && searchedTexts(query, symptom);
  const texts = searched
    ? [
        searched.after.slice(0, searched.index).replace(/[\da-f]{1,64}$/, ''),
        ...[searched.before, searched.after].map((text) => text.slice(searched.index).replace(/^[\da-f]+/, '')),
      ]
    : [];
  const tag = symptom?.fate && /^[<[].{0,80}/.exec(query.before ?? '')?.[0];
  const text = withoutNumbers([query.path, tag, ...texts].join('\0'));
  return ['blame', sentBy, query.cause, query.agentTool, query.wantsLongerLifetime, JSON.stringify(symptom), text].join(
    '\0',
  );
}

/** The text around a short value that changed within one line, without the value. */
export function frameKey({ query, sentBy }: Inquiry): string | undefined {
  const { cause, path, before = '', after = '', index } = query;
  if (index === undefined || traits[cause].culprit !== 'writer') return undefined;
  // In Chinese, nothing marks where the changed word starts.
  const word = /[\p{L}\d]*$/u.exec(after.slice(Math.max(0, index - 40), index).replace(/[^]*[\u2e80-\uffff]/, ''))![0];
  const start = index - word.length;
  const [earlierEnd, end] = [before, after].map((text) => (text.indexOf('\n', index) + 1 || text.length + 1) - 1) as [
    number,
    number,
  ];
  const rest = after.slice(end);
  if (
    Math.max(earlierEnd, end) - start > SHORT_VALUE ||
    Math.min(earlierEnd, end) === start ||
    start + rest.length < SHORT_VALUE ||
    before.slice(earlierEnd) !== rest
  )
    return undefined;
  return ['frame', sentBy, cause, path, after.slice(0, start), rest].join('\0');
}
