import { scratch } from '../recorder/harness';
import { claude, history, SYSTEM, toLines, Traffic } from '../support/traffic';
import { write } from './run';

export function folderWith(files) {
  const cwd = scratch();
  for (const [name, content] of Object.entries(files)) write(cwd, name, content);
  return { cwd };
}

export const clock = (turn) =>
  `It is 2026-12-01T09:00:${10 + turn}Z now. Answer briefly, and name each source.\n${SYSTEM}`;
export const steadyPrompt = () => SYSTEM;

export const CLOCK_SOURCE = `def system(now, rules):\n    return f"It is {now} now. Answer briefly, and name each source.\\n{rules}"\n`;

/** The log of a recorded run, which starts on the given hour with a cold cache. Each turn builds its system prompt. */
export function recording(hour, system, { turns = 6, run = {}, request = () => ({}), each = () => ({}) } = {}) {
  const traffic = new Traffic();
  traffic.now += hour * 3_600_000;
  const info = {
    id: `run${hour}`,
    started: new Date(traffic.now).toISOString(),
    command: ['python', 'agent.py'],
    sourceVersion: `source${hour}`,
    ...run,
  };
  traffic.each(
    turns,
    (turn) => claude(history(turn), { system: system(turn), ...request(turn) }),
    (turn) => ({
      run: info,
      reply: history(turn + 1).at(-2).content,
      response: { id: `msg_${hour}_${turn}` },
      ...each(turn),
    }),
  );
  return toLines(traffic.records);
}

/** A project whose recordings are these logs, in this order. */
export function project(logs, files = {}) {
  return folderWith({ ...Object.fromEntries(logs.map((log, at) => [`.cacheblame/${at}.jsonl`, log])), ...files });
}
