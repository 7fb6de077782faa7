import { causes } from '../common/causes';
import { isOpenFault } from '../common/reported';
import type { ListedProblem } from '../engine/api';
import { title } from '../wording/problems';
import { Failure, messageOf } from './failure';
import { print } from './output';
import { openLogs, recordingsAt, type SessionOptions, shortPath, withEngine } from './session';

export interface AcceptOptions extends SessionOptions {
  log?: string[];
}

const MOST_NAMED = 10;

/** Writes a problem's key and the reason into the project file. */
export async function accept(key: string, words: string[], options: AcceptOptions): Promise<void> {
  const reason = words.join(' ').trim();
  if (!causes.some((cause) => key.replace(/-[0-9a-f]+$/, '-') === `${cause}-`))
    throw new Failure(
      `"${key}" is not the key of a problem. A report prints each key, as in fault[volatile-time-3fa9c1d2].`,
    );
  if (reason === '') throw new Failure('give the reason why the problem is accepted');
  const recordings = recordingsAt(options.workspace ?? '.');
  const file = await withEngine([], options, async (engine) => {
    const hasProblem = async (logs: string[]) => {
      await openLogs(engine, logs);
      return engine.overview().problems.some(({ id }) => id === key);
    };
    // The key is most likely from the newest run, and the whole folder may take long to read.
    const isFound = options.log
      ? await hasProblem(options.log)
      : (await hasProblem(recordings.slice(-1))) || (await hasProblem(recordings));
    if (!isFound) throw new Failure(noSuchProblem(key, engine.overview().problems, options));
    return engine.accept(key, reason).catch((error: unknown) => {
      throw new Failure(`cannot accept the problem. ${messageOf(error)}`);
    });
  });
  print(`Accepted ${key} in ${shortPath(file)}. It stays in reports, and fails no gate. Commit the file to share it.`);
}

function noSuchProblem(key: string, problems: ListedProblem[], { log }: AcceptOptions): string {
  const faults = problems.filter(isOpenFault).slice(0, MOST_NAMED);
  return [
    `there is no problem ${key} in ${log ? log.join(', ') : 'this project’s recordings'}`,
    ...faults.map((fault) => `  ${fault.id}  ${title(fault)}`),
    `${faults.length > 0 ? 'Take one of these keys, or' : 'Record the program, or'} name the problem’s log with --log.`,
  ].join('\n');
}
