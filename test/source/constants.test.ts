/** A label that is too short to be blamed alone, and that reaches its template by the flow and not by its name. */
import { expect, test } from 'vitest';
import { blameMarked, queryOf } from './support';

const query = queryOf('volatile-time', 'Customer last seen: «10:01|10:02»');

test.each([
  [
    'an import under another name',
    {
      'labels.ts': "export const SEEN = 'Customer last seen: ';",
      'p.ts': "import { SEEN as label } from './labels';\nexport const p = (at) =>\n  label + at; // HERE",
    },
  ],
  [
    'a module that only passes it on',
    {
      'text/labels.ts': "export const SEEN = 'Customer last seen: ';",
      'text/index.ts': "export * from './labels';",
      'p.ts': "import { SEEN } from './text';\nexport const p = (at) =>\n  SEEN + at; // HERE",
    },
  ],
  [
    'a second variable',
    { 'p.py': 'SEEN = "Customer last seen: "\ndef p(at):\n    label = SEEN\n    return f"{label}{at}"  # HERE' },
  ],
  [
    'an argument',
    { 'p.ts': "const line = (label, at) =>\n  `${label}${at}`; // HERE\nline('Customer last seen: ', new Date());" },
  ],
])('a constant is followed through %s', async (_, files) => {
  const { at, right } = await blameMarked(files, query);
  expect(at).toBe(`${right[0]} at`);
});
