import type { BlameQuery } from '../types';
import { key, quoted, REQUEST_PHRASES, type Rule } from './signs';

/** Looks for the code that gives a setting or a header its value. `usual` are other names that it goes by. */
export function settingRule(query: BlameQuery, usual: string[]): Rule {
  const { setting, path } = query;
  const names = [...new Set(`${(setting && path) ?? ''}/${setting?.name ?? ''}`.split(/[./]/))].filter((name) =>
    /[a-z]/i.test(name),
  );
  // Of a list of values, such as beta flags, only those that come and go.
  const [before, after] = [setting?.before, setting?.after].map(
    (value): string[] => value?.match(/[a-z][\w.:-]{2,}/gi) ?? [],
  );
  const values = [...before!, ...after!]
    .filter((value) => before!.includes(value) !== after!.includes(value))
    .slice(0, 4);
  const isFlag = query.cause === 'headers-changed';
  return {
    phrases: [...names, ...usual, ...values, ...REQUEST_PHRASES],
    signs: [
      ...names.map((name) => key(name, 4)),
      ...(names.length > 1 ? [key(names.slice(-2).join('_'), 4)] : []),
      ...usual.filter((name) => !names.includes(name)).map((name) => key(name, names.length > 0 ? 2 : 4)),
      ...values.filter((value) => isFlag || value.length > 8).map((value) => quoted(value, isFlag ? 6 : 2)),
    ],
  };
}
