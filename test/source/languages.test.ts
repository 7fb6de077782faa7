import { expect, test } from 'vitest';
import { blameIn, prose, queryOf } from './support';

const RULES = prose(40);
const CLOCK = `You route parcels.\nThe depot clock shows «09:14:02|09:15:47» right now.\n${RULES}`;

// Each of these writes CLOCK in its own way.
test.each([
  [
    'a.ts',
    'export const p = (now) => `You route parcels.\nThe depot clock shows ${now} right now.\n${RULES}`;',
    '2 now',
  ],
  [
    'a.tsx',
    'const C = () => <Chat system={`You route parcels.\\nThe depot clock shows ${t.now} right now.`} />;',
    '1 t.now',
  ],
  [
    'a.js',
    "const p = 'You route parcels.\\n' +\n  'The depot clock shows ' +\n  clock() +\n  ' right now.\\n' + rules;",
    '3 clock()',
  ],
  [
    'a.mjs',
    "const p = [\n  'You route parcels.',\n  `The depot clock shows ${now} right now.`,\n  rules,\n].filter(Boolean).join('\\n');",
    '3 now',
  ],
  [
    'a.cjs',
    "let p = 'You route parcels.\\n';\np += 'The depot clock shows ';\np += stamp;\np += ' right now.\\n';",
    '3 stamp',
  ],
  [
    'a.ts',
    'const p = dedent`\n    You route parcels.\n    The depot clock shows ${now} right now.\n    ${rules}\n  `;',
    '3 now',
  ],
  [
    'a.ts',
    "const p = util.format('You route parcels.\\nThe depot clock shows %s right now.\\n%s', now, rules);",
    '1 now',
  ],
  ['a.ts', "const T = 'You route parcels.\\nThe \\u0064epot \\x63lock shows __NOW__ right now.';", '1 __NOW__'],
  ['a.py', 'p = f"You route parcels.\\nThe depot clock shows {now:%H:%M:%S} right now.\\n{RULES}"', '1 now'],
  ['a.py', 'p = (\n    "You route parcels.\\n"\n    f"The depot clock shows {now} "\n    "right now.\\n"\n)', '3 now'],
  ['a.py', 'p = "You route parcels.\\nThe depot clock shows %s right now.\\n%s" % (stamp, rules)', '1 stamp'],
  ['a.py', 'p = "You route parcels.\\nThe depot clock shows %(t)s right now." % {"t": stamp}', '1 stamp'],
  ['a.py', 'p = "You route {1}.\\nThe depot clock shows {0} right now.".format(stamp, what)', '1 stamp'],
  [
    'a.py',
    'def p():\n    return textwrap.dedent("""\\\n        You route parcels.\n        The depot clock shows {now} right now.\n        """)',
    '4 {now}',
  ],
  [
    'a.py',
    'def p(now):\n    out = ["You route parcels."]\n    out.append("The depot clock shows " + str(now) + " right now.")\n    return "\\n".join(out)',
    '3 str(now)',
  ],
  ['a.py', 'T = Template("You route parcels.\\nThe depot clock shows $now right now.")', '1 $now'],
  [
    'a.go',
    'package a\nfunc P() string {\n\treturn fmt.Sprintf("You route %s.\\nThe depot clock shows %s right now.\\n%s",\n\t\twhat,\n\t\tstamp,\n\t\trules)\n}',
    '5 stamp',
  ],
  [
    'a.go',
    'package a\nfunc P() {\n\tvar b strings.Builder\n\tb.WriteString("You route parcels.\\nThe depot clock shows ")\n\tb.WriteString(stamp)\n\tb.WriteString(" right now.\\n")\n}',
    '5 stamp',
  ],
  [
    'a.go',
    'package a\nvar p = strings.Join([]string{\n\t`You route parcels.`,\n\t"The depot clock shows " + stamp + " right now.",\n}, "\\n")',
    '4 stamp',
  ],
  ['a.go', 'package a\nconst t = `You route parcels.\nThe depot clock shows {{.Now}} right now.`', '3 .Now'],
  [
    'a.rs',
    'fn p() -> String {\n    format!("You route {}.\\nThe depot clock shows {} right now.\\n{RULES}", what, self.stamp())\n}',
    '2 self.stamp()',
  ],
  [
    'a.rs',
    'fn p() -> String {\n    format!(r#"You route parcels.\nThe depot clock shows {now} right now."#)\n}',
    '3 {now}',
  ],
  [
    'a.rs',
    'fn p() {\n    let mut s = String::from("You route parcels.\\n");\n    writeln!(s, "The depot clock \\\n        shows {t} right now.", t = stamp).unwrap();\n}',
    '4 stamp',
  ],
  [
    'a.rs',
    'fn p() {\n    let mut s = String::new();\n    s.push_str("The depot clock shows ");\n    s.push_str(&stamp);\n    s.push_str(" right now.\\n");\n}',
    '4 stamp',
  ],
  [
    'a.rs',
    'fn p() -> Value {\n    json!({\n        "model": "m",\n        "system": [{ "text": format!("You route parcels.\\nThe depot clock shows {} right now.", stamp) }],\n    })\n}',
    '4 stamp',
  ],
  ['a.md', `You route parcels.\nThe depot clock shows {{now}} right now.\n${RULES}`, '2 now'],
  ['a.txt', `\uFEFFYou route parcels.\r\nThe depot clock shows {now} right now.\r\n${RULES}`, '2 {now}'],
  [
    'a.j2',
    '{# intro #}\nYou route parcels.\n{% if vip %}\nBe swift.\n{% endif %}\nThe depot clock shows {{ now | clock }} right now.\n{% include "rules.md" %}',
    '6 now | clock',
  ],
  [
    'a.hbs',
    '{{! intro }}\nYou route parcels.\n{{#if clock}}\nThe depot clock shows {{{clock.now}}} right now.\n{{/if}}\n{{> rules}}',
    '4 clock.now',
  ],
  ['a.yaml', 'model: m\nsystem: |\n  You route parcels.\n  The depot clock shows {now} right now.\n', '4 {now}'],
  ['a.yaml', 'system: >-\n  You route parcels.\n\n  The depot clock\n  shows ${now} right now.\n', '5 now'],
  ['a.yml', 'system: "You route parcels.\\nThe depot\n  clock shows {{ now }} right now."\n', '2 now'],
  [
    'a.json',
    '{\n  "name": "a",\n  "system": "You route parcels.\\nThe depot clock shows {now} right now."\n}',
    '3 {now}',
  ],
  ['a.json', '{ "system": [\n  "You route parcels.",\n  "The depot clock shows {{now}} right now."\n] }', '3 now'],
  [
    'A.java',
    'class A {\n  String p = "You route parcels.\\n"\n    + "The depot clock shows " + clock.now() + " right now.\\n";\n}',
    '3 clock.now()',
  ],
  [
    'a.rb',
    'def p\n  <<~TEXT\n    You route parcels.\n    The depot clock shows #{Time.now} right now.\n  TEXT\nend',
    '4 Time.now',
  ],
  ['A.cs', 'var p = $"You route parcels.\\nThe depot clock shows {DateTime.Now} right now.";', '1 {DateTime.Now}'],
  ['a.toml', 'system = """\nYou route parcels.\nThe depot clock shows {now} right now.\n"""', '3 {now}'],
])('lands on the changing expression in %s: %j', async (file, source, wanted) => {
  const { at, tied, kind, confidence } = await blameIn(
    { [file]: source, 'rules.md': RULES },
    queryOf('volatile-time', CLOCK),
  );
  expect({ at, tied, kind }).toEqual({ at: `${file}:${wanted}`, tied: 1, kind: 'value' });
  expect(confidence).not.toBe('low');
});

test.each([
  ['a.py', 'p = f"你是客服。😀\\n当前用户：{user}，等级：{level}。请简短回答。"', '1 level'],
  [
    'a.json',
    '{"p": "\\u4f60\\u662f\\u5ba2\\u670d\\u3002\\ud83d\\ude00\\n\\u5f53\\u524d\\u7528\\u6237\\uff1a{user}\\uff0c\\u7b49\\u7ea7\\uff1a{level}\\u3002"}',
    '1 {level}',
  ],
])('reads Chinese in %s', async (file, source, wanted) => {
  const query = queryOf('system-changed', '你是客服。😀\n当前用户：小王，等级：«黄金|白银»。请简短回答。');
  expect((await blameIn({ [file]: source }, query)).at).toBe(`${file}:${wanted}`);
});

test('reads the doubled braces of a format string as single ones', async () => {
  const source = 'T = """Reply as {{"ok": true}} and 100%% JSON, for ticket {ticket}."""';
  const query = queryOf('volatile-id', 'Reply as {"ok": true} and 100% JSON, for ticket «T-17|T-92».');
  expect(await blameIn({ 'a.py': source }, query)).toMatchObject({ at: 'a.py:1 {ticket}', confidence: 'high' });
});

test('reads a file that does not parse, or nests without end', async () => {
  const files = {
    'broken.py': 'def p(:\n    return f"The depot clock shows {now} right now."\n)))',
    'deep.json': `${'['.repeat(200_000)}"The depot clock shows"`,
    'deep.js': `x = ${'['.repeat(50_000)}"The depot clock shows"${']'.repeat(50_000)}`,
  };
  expect((await blameIn(files, queryOf('volatile-time', CLOCK))).at).toBe('broken.py:2 now');
});
