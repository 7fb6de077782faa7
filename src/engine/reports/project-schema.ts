/** Checks the content of cacheblame.json. Import this file on demand, because zod is slow to load. */

import * as z from 'zod/mini';
import { isObject } from '../../common/json';
import { readEndpoints, readPrices } from '../../providers/user-settings';

const text = z.string().check(z.trim(), z.minLength(1));
const acceptedProblems = z.array(z.strictObject({ problem: text, reason: text }));
const FIELDS = ['accepted', 'prices', 'endpoints'];

/** The valid settings, and a sentence about each mistake. */
export function checkProject(value: unknown) {
  const file = isObject(value) ? value : {};
  const [prices, endpoints] = [readPrices(file.prices), readEndpoints(file.endpoints)];
  const accepted = acceptedProblems.safeParse(file.accepted ?? []);
  const errors = [...prices.errors, ...endpoints.errors];
  if (!isObject(value)) errors.push('The file must hold a JSON object.');
  for (const field of Object.keys(file).filter((name) => name !== '$schema' && !FIELDS.includes(name)))
    errors.push(`The field "${field}" is unknown. The fields are ${FIELDS.join(', ')}.`);
  if (!accepted.success) {
    const at = accepted.error.issues[0]?.path[0];
    const example = '{"problem": "<its key from the report>", "reason": "<why you accept it>"}';
    errors.push(
      typeof at === 'number'
        ? `Entry ${at + 1} of "accepted" must have a problem and a reason, and nothing else: ${example}.`
        : `"accepted" must be a list of entries such as ${example}.`,
    );
  }
  return { accepted: accepted.data ?? [], prices: prices.prices, endpoints: endpoints.endpoints, errors };
}
