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
        rows += f"To {van.load}\\n"
    return f"These are on the road today:\\n{rows}\\nPlan the next round of deliveries."`;
  const query = changed(
    'These are on the road today:\nTo 7 the blue one with the dent and forty bags of coarse «salt|sand»\n\nPlan the next round of deliveries.',
  );
  expect((await blameIn({ 'a.py': source }, query)).at).toBe('a.py:4 van.load');
});

test('a value does not swallow the next turn of its loop', async () => {
  const source = `function prompt(jobs) {
  const lines = ['These are the jobs that the depot runs:'];
  for (const { name, script } of jobs) {
    lines.push(\`**\${name}:**\`);
    lines.push('~~~bash');
    lines.push(script);
    lines.push('~~~');
    lines.push('');
  }
  lines.push('Run them in this order.');
  return lines.join('\\n');
}`;
  const query = changed(
    'These are the jobs that the depot runs:\n**count:**\n~~~bash\ncd the north bay and wait\ntally «crates|drums»\n~~~\n\n**sweep:**\n~~~bash\nbrush the yard\nhose the ramp\nlock the shed\nring the bell\n~~~\n\nRun them in this order.',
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
  const files = {
    'prompts/changelog-user.md': 'Keep each entry to one line.\n<changes>\n{{changes}}\n</changes>',
    'commit.ts': 'const message = (diff) => `<changes>\\n${diff}\\n</changes>`;',
  };
  const query = changed('Keep each entry to one line.\n<changes>\nfix «a|b»\n</changes>');
  expect((await blameIn(files, query)).at).toBe('prompts/changelog-user.md:3 changes');
});

test('of arms that start alike, the one whose text follows is blamed', async () => {
  const source = `def nudge(n, idle):
    lines = []
    if n > 9:
        lines.append(f"Note: this van has been loaded {n} times since dawn broke. If every load was signed for, go on. If not, a call to the office would settle it sooner.")
    elif n > 5:
        lines.append(f"Note: this van has been loaded {n} times since dawn broke. Was every load signed for by a driver? Then go on. Otherwise it may be wise to ask for a second van.")
    elif n > 2:
        lines.append(f"Note: this van has been loaded {n} times since dawn broke. If each load was signed for, go on. If not, a call to the office would settle it.")
    if idle:
        lines.append(f"The gate has refused to open {idle} times. Drivers might not be getting your messages. It would be wise to ask for a second radio.")
    return "\\n\\n".join(lines)`;
  const query = changed(
    'Note: this van has been loaded «10|11» times since dawn broke. If every load was signed for, go on. If not, a call to the office would settle it sooner.\n\nThe gate has refused to open 20 times. Drivers might not be getting your messages. It would be wise to ask for a second radio.',
  );
  expect((await blameIn({ 'a.py': source }, query)).at).toBe('a.py:4 n');
});
