/** Ways in which programs break a cache, and some that only look like it, on each kind of cache. */
import { describe, expect, test } from 'vitest';
import { analyse, assistant, chat, claude, history, prose, SYSTEM, Traffic, tool, user } from '../support/traffic';

const gpt56 = (messages, more) => chat(messages, { model: 'gpt-5.6-sol', ...more });
const talk = (turn, more) => history(turn, { size: 300, ...more });
const notes = Array.from({ length: 12 }, (_, i) => `- ${prose(`note ${i}`, 25)}`);
const recalled = (turn) => [0, 1, 2].map((k) => notes[(turn * (k + 1) + k) % 12]).join('\n');
const passages = (turn) => [0, 2, 4].map((k) => prose(`passage ${(turn + k) % 7}`, 300)).join('\n\n');
const eachQuestion = (messages, edit) => messages.map((one, i) => (i % 2 ? one : user(edit(one.content, i / 2))));
const rotated = (turn) => [0, 1, 2].map((k) => ['find_order', 'pay_refund', 'send_mail'][(turn + k) % 3]);
const omitted = (turn) => `[${2 * (turn - 3)} earlier messages omitted]`;

/** Each gives its cause, and a turn's messages and other fields. */
const programs = {
  'recalled notes at the top': ['system-changed', (i) => [talk(i), { system: `Notes:\n${recalled(i)}\n${SYSTEM}` }]],
  'notes that grow': [
    'system-changed',
    (i) => [talk(i), { system: `${SYSTEM}\nNotes:\n${notes.slice(0, i).join('\n')}` }],
  ],
  'retrieved passages': [
    'system-changed',
    (i) => [talk(i), { system: `${SYSTEM}\nContext:\n${passages(i)}\nBe brief.` }],
  ],
  'a conditional line': [
    'system-changed',
    (i) => [talk(i), { system: `Help.\n${i % 3 === 1 ? 'Apologise first.\n' : ''}${SYSTEM}` }],
  ],
  'a clock on every question': ['volatile-time', (i) => [eachQuestion(talk(i), (words) => `[09:1${i}] ${words}`)]],
  'relative times': [
    'volatile-time',
    (i) => [eachQuestion(talk(i), (words, at) => `(${i - at} minutes ago) ${words}`)],
  ],
  'a window that starts with a reply': ['history-truncated', (i) => [talk(i).slice(-6)]],
  'a window that keeps the task': ['history-truncated', (i) => [[talk(0)[0], ...talk(i).slice(1).slice(-6)]]],
  'a window with a notice': [
    'history-truncated',
    (i) => [i > 3 ? [user(omitted(i)), assistant('OK'), ...talk(i).slice(-7)] : talk(i)],
  ],
  'a window with the task and a notice': [
    'history-truncated',
    (i) => [i > 3 ? [talk(0)[0], assistant(omitted(i)), ...talk(i).slice(-7)] : talk(i)],
  ],
  'questions stored in lower case': [
    'history-edited',
    (i) => [eachQuestion(talk(i, { size: 700 }), (words, at) => (at < i ? words : words.toUpperCase()))],
  ],
  'old questions cut short, far behind the newest': [
    'history-edited',
    (i) => [eachQuestion(talk(i + 14), (words, at) => (at < i ? words.slice(0, -40) : words))],
  ],
  'earlier exchanges ranked again for each question': [
    'history-edited',
    (i) => {
      const exchanges = Array.from({ length: i }, (_, at) => talk(i).slice(2 * at, 2 * at + 2));
      return [
        [...exchanges.keys()]
          .sort((a, b) => ((a + i) % 3) - ((b + i) % 3))
          .flatMap((at) => exchanges[at])
          .concat(talk(i).at(-1)),
      ];
    },
  ],
  'a reminder at a fixed depth': [
    'history-edited',
    (i) => [i ? talk(i).toSpliced(-3, 0, user('Reminder: be kind.')) : talk(i)],
  ],
  'state before the history': [
    'history-edited',
    (i) => [[user(`State: ${prose(i, 40)}`), assistant('OK'), ...talk(i)]],
  ],
  'tools that the system prompt lists too': [
    'tools-reordered',
    (i) => [
      talk(i),
      { tools: rotated(i).map((name) => tool(name)), system: `Tools: ${rotated(i).join(', ')}\n${SYSTEM}` },
    ],
  ],
  'a summary in the system prompt, now and then': [
    undefined,
    (i) => [
      talk(i).slice(6 * Math.floor(i / 4)),
      { system: `${SYSTEM}\nSummary so far: ${i < 4 ? 'none' : prose(Math.floor(i / 4), i < 8 ? 90 : 60)}` },
    ],
  ],
  'each request sent twice': [undefined, (i) => [talk(i >> 1)]],
  'a question that the user edits': [
    undefined,
    (i) => [i === 5 ? talk(4).with(-1, user(prose('other', 300))) : talk(i > 5 ? i - 1 : i)],
  ],
  'a branch from an earlier turn': [
    undefined,
    (i) => [i < 6 ? talk(i) : [...talk(2).slice(0, -1), ...talk(i - 6, { seed: 'z' })]],
  ],
};

describe.each([
  ['Claude', claude],
  ['GPT-4.1', chat],
  ['GPT-5.6', gpt56],
])('on %s', (_, build) => {
  test.each(Object.entries(programs))('%s', async (_name, [cause, parts]) => {
    const { problems } = await analyse(new Traffic().each(10, (i) => build(...parts(i))));
    expect(problems.filter(({ severity }) => severity === 'fault').map((fault) => fault.cause)).toEqual(
      cause ? [cause] : [],
    );
  });
});
