/**
 * A log repeats a fault thousands of times, with other numbers. An answer is used again for a query that has the same
 * key, and that gives the same result for everything else that the first inquiry looked at.
 */

import type { Blame, BlameQuery } from '../types';
import type { Inquiry, Observation } from './inquiry';
import type { Symptom } from './symptom';
import { searchedTexts } from './text';
import { NUMBER } from './text/change';

const MAX_ALIKE = 16;
/** These differ from turn to turn. Every other field of a query is in the key as it is. */
const VARYING = new Set<keyof BlameQuery>([
  'path',
  'before',
  'after',
  'index',
  'setting',
  'time',
  'size',
  'executions',
  'opening',
  'texts',
  'earlierTexts',
]);

interface Answer {
  blame: Blame;
  observations: Observation[];
}

export async function recallOrFind(
  inquiry: Inquiry,
  symptom: Symptom | undefined,
  find: () => Promise<Blame>,
): Promise<Blame> {
  const answers = inquiry.remembered(keyOf(inquiry, symptom), (): Answer[] => []);
  const known = answers.find(({ observations }) => observations.every(({ look, seen }) => look(inquiry) === seen));
  if (known) return known.blame;
  const blame = await find();
  answers.unshift({ blame, observations: inquiry.observations });
  answers.length = Math.min(answers.length, MAX_ALIKE);
  return blame;
}

function keyOf({ query, sentBy }: Inquiry, symptom: Symptom | undefined): string {
  const searched = symptom && searchedTexts(query, symptom);
  const texts = searched
    ? [
        searched.after.slice(0, searched.index).replace(/[\da-f]{1,64}$/, ''),
        ...[searched.before, searched.after].map((text) => text.slice(searched.index).replace(/^[\da-f]+/, '')),
      ]
    : [];
  const names = (Object.keys(query) as (keyof BlameQuery)[]).filter((name) => !VARYING.has(name));
  const facts = JSON.stringify([names.map((name) => [name, query[name]]), query.setting?.name, symptom]);
  return ['blame', sentBy, facts, [query.path, ...texts].join('\0').replace(NUMBER, '#')].join('\0');
}
