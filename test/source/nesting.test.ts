import { describe, expect, test } from 'vitest';
import { blameIn, prose, queryOf } from './support';

const RULES = prose(12);
const changed = (marked) => queryOf('system-changed', marked);

describe('a short label in another file', () => {
  const template = `${RULES}\n\nThe state of the depot:\n{{.DepotState}}\n</env>\n`;
  const go = (body) => `package depot\n\n${body}\n`;
  const stock = 'func stock(out string) string {\n\treturn fmt.Sprintf("Stock:\\n%s\\n", out)\n}';
  const query = changed(
    `${RULES}\n\nThe state of the depot:\nOpen loading bay: 4\nStock:\n3 crates\n«|2 drums\n»</env>\n`,
  );

  test('takes the blame if its file sets the outer value', async () => {
    const files = { 'env.md.tpl': template, 'env.go': go(`${stock}\nfunc fill(d *Data) { d.DepotState = all() }`) };
    expect((await blameIn(files, query)).at).toBe('env.go:4 out');
  });

  test('takes the blame if its file wrote more of the outer value', async () => {
    const bay = 'func bay(n int) string { return fmt.Sprintf("Open loading bay: %d\\n", n) }';
    expect((await blameIn({ 'env.md.tpl': template, 'env.go': go(`${stock}\n${bay}`) }, query)).at).toBe(
      'env.go:4 out',
    );
  });

  test('leaves the blame if nothing ties it to the prompt', async () => {
    expect((await blameIn({ 'env.md.tpl': template, 'cli.go': go(stock) }, query)).at).toBe(
      'env.md.tpl:15 .DepotState',
    );
  });
});

describe('text around a condition counts for the hole within it', () => {
  test('in a template file', async () => {
    const files = {
      'system.j2': `${RULES}\n{% for van in vans %}\n## {{ van.name }}\n\n{% if van.note %}\n{{ van.note }}\n{% endif %}\n{% endfor %}\nDrive safely at all times.`,
    };
    const query = changed(`${RULES}\n## Blue\n\nThe rear door sticks when «wet|cold»\nDrive safely at all times.`);
    expect((await blameIn(files, query)).at).toBe('system.j2:17 van.note');
  });

  test('in a helper', async () => {
    const source = `const RULES = ${JSON.stringify(RULES)};
function card(van) {
  let out = \`### \${van.name}\\n\\n\`;
  if (van.note) out += \`\${van.note}\\n\\n\`;
  out += 'Checked by the night shift.';
  return out;
}
export const prompt = (van) => \`\${RULES}\\n\${card(van)}\`;`;
    const query = changed(`${RULES}\n### Blue\n\nThe rear door sticks when «wet|cold»\n\nChecked by the night shift.`);
    expect((await blameIn({ 'a.ts': source }, query)).at).toBe('a.ts:4 van.note');
  });
});

test('a row that is too short to search for is found through its variable', async () => {
  const source = `def prompt(vans):
    rows = ""
    for van in vans:
        rows += f"Van {van.id}: {van.load}\\n"
    return f"These are on the road today:\\n{rows}\\nPlan the next round of deliveries."`;
  const query = changed(
    'These are on the road today:\nVan 7: «salt|sand»\nVan 9: tea\n\nPlan the next round of deliveries.',
  );
  expect((await blameIn({ 'a.py': source }, query)).at).toBe('a.py:4 van.load');
});

test('a value does not swallow the next turn of its loop', async () => {
  const source = `function prompt(jobs) {
  const lines = ['These are the jobs that the depot runs:'];
  for (const { name, script } of jobs) {
    lines.push(\`**\${name}:**\`);
    lines.push('~~~sh');
    lines.push(script);
    lines.push('~~~');
  }
  return lines.join('\\n');
}`;
  const query = changed(
    'These are the jobs that the depot runs:\n**count:**\n~~~sh\ncd bay\ntally «crates|drums»\n~~~\n**sweep:**\n~~~sh\nbrush\n~~~',
  );
  expect((await blameIn({ 'a.js': source }, query)).at).toBe('a.js:6 script');
});

test('a list whose items are formatted on another line is not certain', async () => {
  const source = `function prompt(vans) {
  const list = vans.map((van) => \`\${van.name} (\${van.load}%)\`).join(', ');
  return \`Vans on the road this morning: \${list}\\nPlan the next round of deliveries.\`;
}`;
  const query = changed('Vans on the road this morning: Blue («40|65»%), Red (5%)\nPlan the next round of deliveries.');
  expect(await blameIn({ 'a.js': source }, query)).toMatchObject({
    at: 'a.js:3 list',
    confidence: 'medium',
    computedAt: { line: 2 },
  });
});

test('a conditional line that appears is not the value before it', async () => {
  const files = {
    'runs.hbs': `${RULES}\n{{#each runs}}\n- round {{id}} — {{route}}\n{{#if fuel}}\n  Gas: {{fuel}}\n{{/if}}\n{{#if late}}\n  Came back after dark: {{late}}\n{{/if}}\n{{#if note}}\n  NOTED: {{note}}\n{{/if}}\n{{/each}}`,
  };
  const query = changed(
    `${RULES}\n- round 4 — north\n  Gas: nearly half of a tank\n«|  Came back after dark: twice\n»  NOTED: flat tyre\n`,
  );
  expect(await blameIn(files, query)).toMatchObject({ file: 'runs.hbs', line: 19 });
});

test('a prompt that is named like a changelog is not taken for one', async () => {
  const files = { 'prompts/changelog-user.md': `Changelog: {{path}}\nKeep each entry to one line.\n${RULES}` };
  const query = changed(`Changelog: «a|b».md\nKeep each entry to one line.\nNo more rules today.`);
  expect((await blameIn(files, query)).at).toBe('prompts/changelog-user.md:1 path');
});
