import { expect, test } from 'vitest';
import { blameIn, prose, queryOf } from './support';

const RULES = prose(12);
const NOTES = `def format_notes(notes):
    lines = ["Notes that were saved earlier in this session:"]
    for note in notes:
        lines.append(f"<note kind='saved' title='{note.title}'>{note.text}</note>")
    return "\\n".join(lines)
`;
const rows = `Notes that were saved earlier in this session:
<note kind='saved' title='Dock'>Use gate two</note>
<note kind='saved' title='«Depot|Refund»'>«Closed on Monday|Ask the clerk»</note>`;
const prompt = (heading) => `from notes import format_notes

def system_prompt(notes):
    saved = format_notes(notes)
    return f"""${RULES}
${heading}
{saved}
Use these notes where they help the caller."""
`;
const query = queryOf(
  'system-changed',
  `${RULES}\nWhat you remember:\n${rows}\nUse these notes where they help the caller.`,
);

test('a changing row is blamed where its list joins the system prompt', async () => {
  const blamed = await blameIn({ 'notes.py': NOTES, 'prompt.py': prompt('What you remember:') }, query);
  expect(blamed).toMatchObject({ at: 'prompt.py:18 saved', from: 'notes.py:4 note.title', confidence: 'medium' });
  expect(blamed.why).toEqual([{ kind: 'joins-text' }]);
  expect(blamed.all[1]).toBe('notes.py:4 note.title');
});

test('of two prompts that take the list, the one whose words were sent is blamed', async () => {
  const files = {
    'notes.py': NOTES,
    'first.py': prompt('These records were found in the archive of the depot:'),
    'second.py': prompt('What you remember:'),
  };
  expect((await blameIn(files, query)).at).toBe('second.py:18 saved');
});

test('a row keeps the blame where its own file builds the system prompt', async () => {
  const source = NOTES + prompt('What you remember:').replace(/^from.*/, '');
  const { all, confidence } = await blameIn({ 'prompt.py': source }, query);
  expect(all.slice(0, 2)).toEqual(['prompt.py:4 note.title', 'prompt.py:23 saved']);
  expect(confidence).toBe('medium');
});

test('a template that only ends and starts like the sent one is not beyond doubt', async () => {
  const source = `def system(found):
    return f"""You have access to relevant information from the knowledge base:
{found}
Use this information naturally when it helps answer the questions. Do not force references that are not relevant."""`;
  const sent = queryOf(
    'system-changed',
    `${RULES}\nKnowledge base:\n«Gate two|Dock five»\nUse this information naturally.`,
  );
  expect(await blameIn({ 'a.py': source }, sent)).toMatchObject({ line: 3, confidence: 'medium' });
});

test('a section from another file is not beyond doubt, and the line that joins it is offered', async () => {
  const text = 'Follow the steps of the active skill below, even where the general rules say otherwise.';
  const files = {
    'skills.ts': `export function skillsSection(skill) {\n  if (!skill) return '';\n  return '${text}';\n}`,
    'prompt.ts':
      "import { skillsSection } from './skills';\nexport function systemPrompt(skill) {\n  const parts = [INTRO, skillsSection(skill), RULES];\n  return parts.filter(Boolean).join('\\n');\n}",
  };
  const { all, confidence } = await blameIn(files, queryOf('system-changed', `Hello.\n«${text}\n|»${RULES}`));
  expect(all.map((place) => place.split(' ')[0]).slice(0, 2)).toEqual(['skills.ts:3', 'prompt.ts:3']);
  expect(confidence).toBe('medium');
});
