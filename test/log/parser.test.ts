import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { NOT_JSON, Parser, TOO_DEEP } from '../../src/log/json/parser';
import { RepeatParser } from '../../src/log/json/repeat-parser';

/** Parses in the middle of a buffer that is then overwritten, as the reader does. */
function parse(parser, text) {
  const bytes = Buffer.concat([Buffer.from('"['), Buffer.from(text), Buffer.from('"}]}')]);
  try {
    return parser.parse(bytes, 2, bytes.length - 4);
  } catch {
    return NOT_JSON;
  } finally {
    bytes.fill(0x22);
  }
}

/** Key order, a `__proto__` key, negative zero and the prototype all show. */
function spell(value) {
  if (typeof value !== 'object' || value === null)
    return Object.is(value, -0) ? '-0' : `${typeof value} ${String(value)}`;
  const plain = Object.getPrototypeOf(value) === (Array.isArray(value) ? Array.prototype : Object.prototype);
  return [Array.isArray(value), plain, Object.entries(value).map(([key, member]) => [key, spell(member)])];
}

function reference(bytes) {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return NOT_JSON;
  }
}

const space = fc.constantFrom('', '', '', ' ', '\t', '\r\n ');
const piece = fc.constantFrom(
  'a',
  ' ',
  '\\"',
  '\\\\',
  '\\n',
  '\\u00e9',
  '\\ud83d',
  'é',
  '缓',
  '🙂',
  '\u2028',
  '}',
  ']',
  ',',
  'x'.repeat(150),
);
const string = fc.array(piece, { maxLength: 12 }).map((pieces) => `"${pieces.join('')}"`);
const key = fc.oneof(
  fc.constantFrom('"a"', '"b"', '"__proto__"', '"\\u005f_proto__"', '"1"', '"0"', '"toString"', '""'),
  string,
);
const scalar = fc.oneof(
  string,
  fc.constantFrom(
    '0',
    '7',
    '999999999',
    '4294967296',
    '-0',
    '1e999',
    '12345678901234567890',
    '123456789012345678901',
    '-1.5E-3',
    'true',
    'false',
    'null',
  ),
);
const padded = (text) => fc.tuple(space, text, space).map((parts) => parts.join(''));
const arrayOf = (item, maxLength) =>
  fc.array(padded(item), { maxLength, size: 'max' }).map((items) => `[${items.join(',')}]`);
const objectOf = (member) =>
  fc
    .array(fc.tuple(padded(key), padded(member)), { maxLength: 4 })
    .map((members) => `{${members.map((pair) => pair.join(':')).join(',')}}`);
const nested = (leaf, levels) => {
  if (levels === 0) return leaf;
  const inner = nested(leaf, levels - 1);
  return fc.oneof(leaf, arrayOf(inner, 4), objectOf(inner), arrayOf(leaf, levels === 1 ? 4 : 50));
};

/** Lines made of a few shared parts, so that much repeats. `@n` stands for part n. */
const part = fc.oneof(
  { weight: 4, arbitrary: fc.nat(5).map((index) => `@${index}`) },
  { weight: 1, arbitrary: scalar },
);
const damage = fc.record({
  at: fc.nat(),
  drop: fc.constantFrom(0, 1, 1, 1e6),
  add: fc.constantFrom(
    [],
    [0x22],
    [0x2c],
    [0x5c],
    [0x5d],
    [0x7d],
    [0x5b],
    [0x3a],
    [0x0a],
    [0x31],
    [0xff],
    [0xe7, 0xbc],
    [0],
  ),
  nearSyntax: fc.boolean(),
});
const line = fc.tuple(padded(nested(part, 3)), fc.option(damage, { freq: 2 }));

function build([template, harm], parts) {
  const bytes = Buffer.from(template.replace(/@(\d)/g, (_, index) => parts[index]));
  if (!harm) return bytes;
  const places = [...bytes.keys()].filter(
    (index) => !harm.nearSyntax || '{}[],:'.includes(String.fromCharCode(bytes[index])),
  );
  const at = places[harm.at % places.length] ?? 0;
  return Buffer.concat([bytes.subarray(0, at), Buffer.from(harm.add), bytes.subarray(at + harm.drop)]);
}

test.each([RepeatParser, Parser])('%o gives what JSON.parse does, on valid and invalid lines', (Subject) => {
  const parts = fc.array(nested(scalar, 2), { minLength: 6, maxLength: 6 });
  const counts = { valid: 0, invalid: 0 };
  const agrees = (shared, recipes) => {
    const parser = new Subject();
    const texts = recipes.flatMap((recipe) => [build([recipe[0]], shared), build(recipe, shared)]);
    for (const text of [...texts, ...texts, ...texts]) {
      const wanted = reference(text);
      counts[wanted === NOT_JSON ? 'invalid' : 'valid']++;
      expect(JSON.stringify(spell(parse(parser, text)))).toBe(JSON.stringify(spell(wanted)));
    }
  };
  fc.assert(fc.property(parts, fc.array(line, { minLength: 1, maxLength: 4 }), agrees), { seed: 1, numRuns: 150 });
  expect(Math.min(counts.valid, counts.invalid)).toBeGreaterThan(100);
});

test.each(['01', '00', '1 2', '+1', '1.', '-', '', '0x1', '1:'])('%j is no number', (token) => {
  expect(parse(new RepeatParser(), `{"a":${token}}`)).toBe(NOT_JSON);
});

test('a comma before the end of a long array is refused', () => {
  for (let count = 28; count < 40; count++) {
    const items = Array.from({ length: count }, (_, index) => `{"element number":${index}},`);
    expect(parse(new RepeatParser(), `[${items.join('')}]`)).toBe(NOT_JSON);
  }
});

describe('what repeats is the same value', () => {
  const message = (index, length = 900) => ({ role: 'user', content: `${index} `.padEnd(length, 'text ') });
  const range = (from, to, length) => Array.from({ length: to - from }, (_, index) => message(from + index, length));
  const session = () => {
    const parser = new Parser();
    return (request) => parse(parser, JSON.stringify({ request })).request;
  };
  const shared = (a, b) => b.filter((item) => a.includes(item)).length;

  test('in a growing history, a sliding window and an edited history', () => {
    const send = session();
    const first = send({ messages: range(0, 10) }).messages;
    expect(shared(first, send({ messages: range(0, 12) }).messages)).toBe(10);
    expect(shared(first, send({ messages: range(3, 14) }).messages)).toBe(7);
    expect(shared(first, send({ messages: range(0, 10).with(2, message('edited')) }).messages)).toBe(9);
  });

  test('and histories that share, edit and drop long stretches stay right', () => {
    const step = fc.record({ who: fc.nat(2), drop: fc.option(fc.nat(60), { freq: 2 }), add: fc.nat(20) });
    const agrees = (steps) => {
      const send = session();
      const histories = [0, 1, 2].map(() => range(0, 17, 200));
      for (const [turn, { who, drop, add }] of steps.entries()) {
        const messages = histories[who];
        if (drop !== null) messages.splice(drop, 1);
        messages.push(...range(100 * (turn + 1), 100 * (turn + 1) + add, 200));
        expect(send({ messages }).messages).toEqual(messages);
      }
    };
    fc.assert(fc.property(fc.array(step, { minLength: 30, maxLength: 40 }), agrees), { seed: 1, numRuns: 20 });
  });

  test('and runs of elements that kept coming together give way to any change inside them', () => {
    const change = fc.record({
      at: fc.nat(70),
      drop: fc.nat(2),
      add: fc.boolean(),
      space: fc.constantFrom('', '', ' '),
    });
    const agrees = (changes) => {
      const parser = new RepeatParser();
      const items = range(0, 64, 40).map((item) => JSON.stringify(item));
      for (const [turn, { at, drop, add, space }] of changes.entries()) {
        items.splice(at, drop, ...(add ? [JSON.stringify(message(`new ${turn}`, 40))] : []));
        const text = `[${items.join(`,${space}`)}]`;
        for (let again = 0; again < 3; again++) expect(parse(parser, text)).toEqual(JSON.parse(text));
        expect(parse(parser, text.replace('},{', '},,{'))).toEqual(reference(text.replace('},{', '},,{')));
      }
    };
    fc.assert(fc.property(fc.array(change, { minLength: 5, maxLength: 12 }), agrees), { seed: 1, numRuns: 30 });
  });

  test('across hundreds of conversations', () => {
    const send = session();
    const history = (id, turns) => [message('system', 9000), ...range(id * 100, id * 100 + turns)];
    const firsts = Array.from({ length: 500 }, (_, id) => send({ messages: history(id, 3) }).messages);
    expect(firsts.map((first, id) => shared(first, send({ messages: history(id, 5) }).messages))).toEqual(
      Array(500).fill(4),
    );
  });

  test('for an unchanged array', () => {
    const send = session();
    const [, second, third] = [1, 2, 3].map((turns) => send({ tools: range(50, 60), messages: range(0, turns) }));
    expect(third.tools).toBe(second.tools);
  });

  test('inside a large message of which a little changes', () => {
    const parser = new RepeatParser();
    for (const question of ['a', 'b'])
      parse(parser, JSON.stringify([{ content: [message('document', 100_000), message(question)] }]));
    expect(parser.reused).toBe(100_002);
  });

  test('beside new questions about a large document, which take no room for copies of it', () => {
    const parser = new RepeatParser();
    const send = (item) => parse(parser, JSON.stringify([item]))[0];
    const earlier = send(message('earlier'));
    for (let index = 0; index < 60; index++)
      send({ content: [message('document', 1 << 20), `Question ${index}, in short.`] });
    expect(send(message('earlier'))).toBe(earlier);
  });

  test('in a long history of short messages, within a few lines', () => {
    const send = session();
    const histories = Array.from({ length: 8 }, (_, turn) => send({ messages: range(0, 1000 + turn, 20) }).messages);
    expect(shared(histories[6], histories[7])).toBe(1006);
  });

  test('after a stretch in which nothing repeated', () => {
    const send = session();
    for (let index = 0; index < 1000; index++) send({ messages: [message(`only ${index}`, 8000)] });
    const histories = Array.from({ length: 200 }, () => send({ messages: range(0, 10) }).messages);
    expect(shared(histories[198], histories[199])).toBe(10);
  });

  test('until it has gone unused for long, or its room is needed', () => {
    const parser = new RepeatParser();
    const send = (...messages) => parse(parser, JSON.stringify(messages));
    const [kept, unused] = send(message('kept'), message('unused'));
    for (let index = 0; index < 6000; index++) send(message('kept'), message(index));
    const later = send(message('kept'), message('unused'));
    expect([later[0] === kept, later[1] === unused, later[1]]).toEqual([true, false, unused]);

    for (let index = 0; index < 60; index++) send(message('kept'), message(index, 1 << 20));
    const last = send(message('kept'), message('unused'));
    expect([last[0] === kept, last[1] === later[1]]).toEqual([true, false]);
  });
});

describe('nesting', () => {
  const nest = (levels, inside) => `${'['.repeat(levels)}${inside}${']'.repeat(levels)}`;

  test.each([0, 5000, 2_000_000])('stops after 500 levels, beside %i bytes of text', (length) => {
    const record = (levels) => `{"text":"${'['.repeat(length)}","deep":${nest(levels - 1, '1')}}`;
    expect(parse(new Parser(), record(500))).toEqual(JSON.parse(record(500)));
    expect(parse(new Parser(), record(501))).toBe(TOO_DEEP);
  });

  test('counts the levels of a value that was known', () => {
    const parser = new Parser();
    const known = nest(300, `"${'x'.repeat(5000)}"`);
    expect(parse(parser, nest(1, known))).toHaveLength(1);
    expect(parse(parser, `{"a":${'{"a":'.repeat(250)}${known}${'}'.repeat(250)}}`)).toBe(TOO_DEEP);
  });
});
