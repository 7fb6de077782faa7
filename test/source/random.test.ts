import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blame } from '../../src/source/blame';
import { prose, queryOf, workspaceOf } from './support';

const LABELS = [
  'Signed in as ',
  'Local time: ',
  'run=',
  'Your zone is "',
  '<ticket>',
  '* Weather - ',
  '当前用户：',
  'Files (',
  '## Notes\n',
];
const ENDS = ['\n', '.\n', '. ', ' | ', ', ', ')\n', '"\n', '\n\n', '。'];
const VALUES = [
  ['2027-01-02T14:50:56.367Z', '2027-01-02T14:50:56.912Z'],
  ['Sat, 2 Jan 2027 14:50', 'Sat, 2 Jan 2027 15:07'],
  ['7f3a-91bc', '02de-44a1'],
  ['Ann Lee', 'Ann Leeson'],
  ['9', '10'],
  ['', 'storm'],
  ['likes tea\nowns a cat', 'likes tea\nowns a dog\nhates rain'],
  ['小王', '小李'],
];
/** Each writes text with holes named v0, v1 and so on. */
const STYLES = {
  'a.py': (pieces) => `p = f"""${pieces.map(([text, name]) => text + (name ? `{${name}}` : '')).join('')}\n"""`,
  'a.ts': (pieces) =>
    `let p = '';\n${pieces.map(([text, name]) => `p += ${JSON.stringify(text)}${name ? ` + ${name}` : ''};`).join('\n')}`,
  'a.go': (pieces) =>
    `package a\nvar p = fmt.Sprintf(${JSON.stringify(pieces.map(([text]) => text).join('%s'))}, ${pieces.map(([, name]) => name).join(', ')})`,
  'a.j2': (pieces) => pieces.map(([text, name]) => text + (name ? `{{ ${name} }}` : '')).join(''),
  'a.yaml': (pieces) =>
    `p: ${JSON.stringify(pieces.map(([text, name]) => text + (name ? `\${${name}}` : '')).join(''))}`,
};

test('a changed value is traced to its own hole, whatever stands around it', async () => {
  const { workspace, at } = workspaceOf(Object.fromEntries(Object.keys(STYLES).map((file) => [file, ' '])));
  const line = fc.tuple(fc.constantFrom(...ENDS), fc.constantFrom(...VALUES));
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.keys(STYLES)),
      fc.shuffledSubarray(LABELS, { minLength: 1, maxLength: 5 }),
      fc.array(line, { minLength: 5, maxLength: 5 }),
      fc.nat(),
      fc.boolean(),
      async (file, labels, lines, pick, flip) => {
        const changed = pick % labels.length;
        const texts = [...labels, prose(3)].map(
          (label, i) => (i === 0 ? 'You run the depot desk.\n' : lines[i - 1][0]) + label,
        );
        const source = STYLES[file](texts.map((text, i) => [text, i < labels.length ? `v${i}` : '']));
        const valueAt = (i) =>
          i === changed ? `«${(flip ? lines[i][1].toReversed() : lines[i][1]).join('|')}»` : lines[i][1][0];
        const query = queryOf(
          'system-changed',
          texts.map((text, i) => text + (i < labels.length ? valueAt(i) : '')).join(''),
        );
        workspace.setBuffer(at(file), source);
        const { sources, tied } = await blame(workspace, query);
        workspace.setBuffer(at(file), undefined);
        const blamed = sources
          .slice(0, tied)
          .map(({ line, column, endColumn }) => source.split('\n')[line - 1].slice(column, endColumn));
        expect(blamed, JSON.stringify({ source, ...query, texts: 0, earlierTexts: 0 })).toEqual([`v${changed}`]);
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});
