import { causes } from '../common/causes';
import { Failure, messageOf } from './failure';
import { print } from './output';
import { type SessionOptions, shortPath, withEngine } from './session';

/** Writes a problem's key and the reason into the project file. */
export async function accept(key: string, words: string[], options: SessionOptions): Promise<void> {
  const reason = words.join(' ').trim();
  if (!causes.some((cause) => key.replace(/-[0-9a-f]+$/, '-') === `${cause}-`))
    throw new Failure(
      `"${key}" is not the key of a problem. A report prints each key, as in fault[volatile-time-3fa9c1d2].`,
    );
  if (reason === '') throw new Failure('give the reason why the problem is accepted');
  const file = await withEngine([], options, (engine) =>
    engine.accept(key, reason).catch((error: unknown) => {
      throw new Failure(`cannot accept the problem. ${messageOf(error)}`);
    }),
  );
  print(`Accepted ${key} in ${shortPath(file)}. It stays in reports, and fails no gate. Commit the file to share it.`);
}
