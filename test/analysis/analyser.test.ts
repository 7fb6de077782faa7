/** What the analyser does with facts that only some log formats give. */
import { beforeAll, expect, test } from 'vitest';
import { Analyser } from '../../src/analysis/analyser';
import { FactsList } from '../../src/analysis/facts-list';
import { Turn } from '../../src/analysis/turn';
import { loadHash } from '../../src/common/hash';
import { facts, prompt } from '../providers/support';
import { claude, history, prose, SYSTEM, Traffic, text, user } from '../support/traffic';

beforeAll(loadHash);

/** Analyses the records, and gives each one's cause and the indexes of the prompts that were read. */
function run({ records }, { isAtHand = true, onlyAdds = false } = {}) {
  const [turns, read] = [[], new Set()];
  const analyser = new Analyser(turns, {
    prompt: ({ id }) => read.add(id) && prompt(records[id].request, records[id]),
    reply: () => [],
    stored: () => undefined,
    isAtHand: () => isAtHand,
    onlyAdds: () => onlyAdds,
    release() {},
  });
  const factsList = new FactsList();
  const { route } = facts(records[0]);
  for (const [index, record] of records.entries()) {
    const time = Date.parse(record.timestamp);
    factsList.set(index, { ...facts({ ...record, time }), route }, time);
    const turn = Object.assign(new Turn(index, factsList), { index, hasPrompt: true });
    analyser.analyse(turn);
    turns.push(turn);
  }
  return { causes: turns.map(({ verdict }) => verdict?.obstacles[0].cause), read: [...read].sort((a, b) => a - b) };
}

test('a task before shared text is a miss, but not in a subagent that the log names', () => {
  const request = (i) => claude([user([text(`Task ${prose(i, 10)}`), text(prose('reminders', 3000))])]);
  const causes = (side) => run(new Traffic().each(2, request, (i) => ({ conversation: `task ${i}`, side }))).causes;
  expect(causes(false)).toEqual([undefined, 'system-changed']);
  expect(causes(true)).toEqual([undefined, undefined]);
});

test('a prompt that is slow to build is read only for a miss, and the findings stay the same', () => {
  const request = (i) => claude(history(i, { size: 300 }), { system: `Time: 09:1${Number(i >= 6)}\n${SYSTEM}` });
  const traffic = new Traffic().each(10, request, () => ({ conversation: 'one' }));
  expect(run(traffic, { isAtHand: false })).toEqual({ causes: run(traffic).causes, read: [0, 5, 6] });
  expect(run(traffic).causes[6]).toBe('volatile-time');
});

test('an expiry needs no prompt where the log says that the request only added messages', () => {
  const traffic = new Traffic().each(
    4,
    (i) => claude(history(i)),
    (i) => ({ conversation: 'one', after: i === 2 ? 400 : 20 }),
  );
  expect(run(traffic, { isAtHand: false, onlyAdds: true })).toEqual({
    causes: [undefined, undefined, 'ttl-expired', undefined],
    read: [0],
  });
});
