import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { createEngine } from '../../src/engine/engine';
import {
  analyse,
  assistant,
  chat,
  claude,
  history,
  open,
  prose,
  scratchFile,
  Traffic,
  toLines,
  user,
} from '../support/traffic';

const runs = (numRuns) => ({ seed: 20270102, numRuns });
const builders = [claude, chat, (messages, more) => chat(messages, { ...more, model: 'gpt-5.6-sol' })];
/** Short stock phrases, which different conversations share, and longer texts of their own. */
const message = fc.oneof(fc.constantFrom('ok', 'continue', 'Yes.'), fc.integer({ min: 5, max: 3000 }));
const steps = fc.array(fc.tuple(fc.nat(2), message, message), { minLength: 2, maxLength: 14 });

/** Up to three interleaved conversations that only grow. */
function appendOnly(build, plan, system = (_step) => undefined) {
  const traffic = new Traffic();
  const histories = [[], [], []];
  plan.forEach(([which, ...said], step) => {
    const [reply, question] = said.map((one, i) => (typeof one === 'string' ? one : prose(`${step} ${i}`, one)));
    const before = histories[which];
    histories[which] = before.length ? [...before, assistant(reply), user(question)] : [user(question)];
    traffic.send(build(histories[which], { system: system(step) }), { after: 12 });
  });
  return traffic;
}

test('conversations that only grow never yield a fault', async () => {
  const property = fc.asyncProperty(fc.constantFrom(claude, chat), steps, async (build, plan) => {
    const { findings } = await analyse(appendOnly(build, plan));
    expect(findings.filter(({ severity }) => severity === 'fault')).toEqual([]);
  });
  await fc.assert(property, runs(120));
});

test('a planted edit is found at its byte, and the diff marks it', async () => {
  const character = fc.constantFrom('x', '7', ' ', '\n', '\t', 'é', '缓', '存', '😀', '😁', '\u200b', '▌');
  const text = fc.array(character, { maxLength: 200 }).map((characters) => characters.join(''));
  const property = fc.asyncProperty(
    fc.constantFrom(...builders),
    fc.nat(3),
    text,
    character,
    character,
    async (build, place, lead, was, is) => {
      fc.pre(was !== is);
      const request = (turn, planted) => {
        const messages = history(turn, { size: 2500 });
        const edited = (content) => `Note ${lead}${planted}|${content}`;
        if (place === 3) return build(messages, { system: edited(prose('system', 3000)) });
        return build(messages.with(place, { ...messages[place], content: edited(messages[place].content) }));
      };
      const engine = await open(new Traffic().send(request(2, was)).send(request(3, is)));
      const [before, after] = [was, is].map((planted) => Buffer.from(`Note ${lead}${planted}|`));
      const path =
        build === claude
          ? place === 3
            ? '/system/0/text'
            : `/messages/${place}/content`
          : `/messages/${(place + 1) % 4}/content`;
      const { findings } = await engine.report({ requests: false });
      expect(findings).toMatchObject([
        { line: 2, severity: 'fault', path, byte: before.findIndex((byte, i) => byte !== after[i]) },
      ]);

      const { after: side } = engine.diff(1);
      const shown = { '\n': '↵', '\t': '⇥', '\u200b': '⟨U+200B⟩', '▌': '⟨U+258C⟩' }[is] ?? is;
      expect(side.text.slice(side.start, side.end)).toBe(shown);
    },
  );
  await fc.assert(property, runs(120));
});

const clockNowAndThen = (step) => `Time: 09:0${Math.floor(step / 3)}\n${prose('system', 3000)}`;
const conclusions = ({ totals, problems, findings, requests }) =>
  JSON.parse(JSON.stringify({ totals, problems, findings, requests }, (key, value) => (key === 'file' ? '' : value)));

test('tailing in any chunks, with lines in any order, equals one full read', async () => {
  const cuts = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { maxLength: 6 });
  const order = fc.array(fc.nat(3), { minLength: 14, maxLength: 14 });
  const property = fc.asyncProperty(
    fc.constantFrom(...builders),
    steps,
    cuts,
    order,
    async (build, plan, fractions, delays) => {
      const { records } = appendOnly(build, plan, clockNowAndThen);
      const late = records
        .map((record, i) => ({ record, at: i + 2 * delays[i] }))
        .sort((a, b) => a.at - b.at)
        .map(({ record }) => record);
      const bytes = Buffer.from(toLines(late));

      const file = scratchFile();
      fs.writeFileSync(file, '');
      const engine = await createEngine({ onChange() {} });
      await engine.open([file], { follow: true });
      let written = 0;
      for (const end of [
        ...fractions.map((fraction) => Math.floor(fraction * bytes.length)).sort((a, b) => a - b),
        bytes.length,
      ]) {
        fs.appendFileSync(file, bytes.subarray(written, end));
        written = end;
        const lines = bytes.subarray(0, end).toString().split('\n').length - 1;
        await vi.waitFor(() => expect(engine.overview().turns).toBeGreaterThanOrEqual(lines), {
          interval: 2,
          timeout: 10_000,
        });
      }
      const tailed = await engine.report({ requests: true });
      engine.close();
      expect(conclusions(tailed)).toEqual(conclusions(await analyse(late)));

      const inOrder = await analyse(records);
      expect(tailed.totals).toEqual(inOrder.totals);
      expect(tailed.problems.map(({ id, lostTokens }) => [id, lostTokens])).toEqual(
        inOrder.problems.map(({ id, lostTokens }) => [id, lostTokens]),
      );
    },
  );
  await fc.assert(property, runs(25));
});

test('a long log written newest first reads like the same log in order', async () => {
  const plan = Array.from({ length: 600 }, (_, step) => [step % 3, 'ok', 4]);
  const { records } = appendOnly(
    claude,
    plan,
    (step) => `Time: 09:${Math.floor(step / 60)}0\n${prose('system', 3000)}`,
  );
  const [forwards, backwards] = [await analyse(records), await analyse(records.toReversed())];
  expect(forwards.findings.length).toBeGreaterThan(8);
  expect(backwards.totals).toEqual(forwards.totals);
});
