import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findStrings } from '../../src/recorder/secrets/json-strings';
import { callLog, scratch } from './harness';

const secret = (name) => `hush-${name}-0123456789abcdef`;
const saying = (content, more) => ({ model: 'm', messages: [{ role: 'user', content }], ...more });
const placeholder = expect.stringMatching(/^REDACTED-[\da-f]{8}$/);
const CHAT = '/v1/chat/completions';

test('no key or cookie is written, wherever it travels', () => {
  const { write, records, text } = callLog();
  const headers = {
    authorization: `Bearer ${secret('bearer')}`,
    'x-api-key': secret('header'),
    'api-key': 'hush1',
    cookie: `a=${secret('cookie')}`,
    'x-unheard-of': secret('unknown'),
    'anthropic-beta': 'some-beta',
  };
  write(
    `https://me:hush2@api.example/sk-hush/v1beta/models/m:generateContent?alt=sse&key=${secret('query')}&odd=hush`,
    { contents: [{ parts: [{ text: `${secret('header')} ${secret('cookie')} ${secret('query')}` }] }] },
    { error: `Bad hush1, ${secret('bearer')}` },
    { headers, status: 401, replyHeaders: { 'set-cookie': secret('set'), 'x-litellm-response-cost': '0.01' } },
  );
  expect(text()).not.toContain('hush');
  expect(records()[0].url).toMatch(
    /^https:\/\/api.example\/REDACTED-\w{8}\/v1beta\/models\/m:generateContent\?alt=sse$/,
  );
  expect(records()[0].headers).toEqual({ 'anthropic-beta': 'some-beta' });
  expect(records()[0].responseHeaders).toEqual({ 'x-litellm-response-cost': '0.01' });
});

test.each([
  { api_key: 'hush' },
  { gateway: { apiKey: { value: 'hush' }, clientsecret: 'hush' } },
  { fallbacks: [{ model: 'other', api_key: 'hush' }] },
  { data_sources: [{ type: 'azure_search', parameters: { authentication: { type: 'api_key', key: 'hush' } } }] },
  { dataSources: [{ parameters: { embeddingKey: 'hush', connectionString: 'hush' } }] },
  { tools: [{ mcpServers: [{ streamableHttpTransport: { headers: { 'X-Team': 'hush' } } }] }] },
  { tools: [{ googleMaps: { authConfig: { apiKey: 'hush', apiKeyConfig: { apiKeyString: 'hush' } } } }] },
  {
    tools: [
      { environment: { network_policy: { domain_secrets: [{ domain: 'a.example', name: 'K', value: 'hush' }] } } },
    ],
  },
  { tools: [{ type: 'mcp', authorization: 'hush', server_url: 'https://me:hush@mcp.example/sse?t=hush' }] },
  { mcp_servers: [{ url: 'https://mcp.example/sk-hush/sse', authorization_token: 'hush' }] },
  { input: [{ type: 'additional_tools', tools: [{ type: 'mcp', headers: { Authorization: 'Bearer hush' } }] }] },
  { extra_body: { a: { b: [[{ aws_secret_access_key: 'hush', vertex_credentials: { private_key: 'hush' } }]] } } },
  { api_keys: ['hush', 'hush2'], metadata: { env: { ANYTHING: 'hush' } } },
])('a credential is redacted at any depth: %j', (fields) => {
  const { write, text, records } = callLog();
  write(CHAT, saying('Hello', fields), { echoed: fields.input ? {} : fields });
  expect(text()).not.toContain('hush');
  expect(records()[0].request).toMatchObject(saying('Hello'));
});

test('schemas, settings and ordinary words that only look like credentials stay', () => {
  const schema = { properties: { api_key: { type: 'string', description: 'The key.' }, headers: { type: 'object' } } };
  const request = {
    model: 'm',
    prompt_cache_key: 'stable-key-0123456789',
    max_tokens: 5,
    tools: [
      { name: 'log_in', input_schema: { ...schema, required: ['api_key'] } },
      { type: 'function', function: { name: 'call', parameters: schema } },
      { functionDeclarations: [{ parametersJsonSchema: { $defs: { secret: { enum: ['a'] } }, ...schema } }] },
    ],
    response_format: { json_schema: { schema } },
    messages: [
      { role: 'user', content: [{ type: 'image_url', image_url: { url: 'https://img.example/a.png?size=2' } }] },
      { role: 'assistant', content: [{ type: 'tool_use', input: { key: 'Enter', page_token: 'abcdefgh12345678' } }] },
      { role: 'user', content: 'Run the test on postgres, with /etc/app/credentials.json.' },
    ],
  };
  const reply = {
    choices: [{ logprobs: { content: [{ token: 'Yes' }] } }],
    prompt_cache_key: request.prompt_cache_key,
  };
  const env = { DB_PASSWORD: 'postgres', GOOGLE_APPLICATION_CREDENTIALS: '/etc/app/credentials.json' };
  const { write, records } = callLog({ env });
  write(CHAT, request, reply, { headers: { 'x-api-key': 'test' } });
  expect(records()).toMatchObject([{ request, response: reply }]);
});

test.each([
  'OPENAI_KEY',
  'AZURE_CLIENT_SECRET',
  'AWS_BEARER_TOKEN_BEDROCK',
  'PGPASSWORD',
  'GITHUB_PAT',
  'SLACK_WEBHOOK_URL',
  'api_key2',
])('a prompt that quotes %s does not leak it', (name) => {
  const { write, records } = callLog({ env: { [name]: secret('env') } });
  write(CHAT, saying(secret('env')));
  expect(records()[0].request).toEqual(saying(placeholder));
});

test('so it is with .env files, a password in a URL, a key that the program set, and a key of a known form', () => {
  const folder = scratch();
  fs.writeFileSync(path.join(folder, '.env.local'), `export MY_TOKEN="${secret('file')}" # note\n`);
  const { log, write, text } = callLog({ folder, env: { DATABASE_URL: 'postgres://me:hush4242@db/x' } });
  log.learnEnvironment({ LATER_SECRET: 'hush"é\\/0123456789' });
  const quoted = JSON.stringify({ secret: 'hush"é\\/0123456789' });
  const request = saying(`${secret('file')} hush4242 ${quoted}\nsk-ant-api03-${'hush'.repeat(9)}`);
  write(CHAT, JSON.stringify(request).replace('é', '\\u00e9'));
  expect(text()).not.toContain('hush');
});

test('redaction keeps equal prompts equal and different ones different, in every run of a workspace', () => {
  const options = { folder: scratch(), env: { A_KEY: secret('a'), B_KEY: secret('b') } };
  const logged = ['a', 'a', 'b'].map((name) => {
    const { write, records } = callLog(options);
    write(CHAT, saying(secret(name), { tools: [{ authorization: name }] }));
    return records()[0].request;
  });
  expect(logged[1]).toEqual(logged[0]);
  expect(logged[2].messages).not.toEqual(logged[0].messages);
  expect(logged[2].tools).not.toEqual(logged[0].tools);
});

test('a key that is learned late is taken out of the earlier lines too', () => {
  const { log, write, records, text } = callLog();
  const request = saying(secret('late'), { api_key: 'short', api_base: 'https://gw.example/v1?t=1' });
  write(CHAT, request);
  write(CHAT, request, {}, { headers: { authorization: `Bearer ${secret('late')}` } });
  write(CHAT, request);
  log.close();
  expect(text()).not.toContain('hush');
  expect(new Set(records().map(({ request }) => JSON.stringify(request))).size).toBe(1);
  expect(fs.statSync(log.path).mode & 0o777).toBe(0o600);
});

test('a key that a stream sends in pieces is redacted as a whole', () => {
  const key = secret('streamed');
  const { write, records } = callLog({ env: { A_KEY: key } });
  const events = `It is ${key}, twice: ${key}.`
    .match(/.{1,5}/g)
    .map((content) => ({ choices: [{ delta: { content } }] }));
  write(CHAT, saying(key), events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  write(CHAT, saying(key), events);
  const [{ request, response: stream }, { response: list }] = records();
  const hidden = request.messages[0].content;
  for (const logged of [stream.match(/\{.*/g).map((event) => JSON.parse(event)), list]) {
    expect(logged.map(({ choices }) => choices[0].delta.content).join('')).toBe(`It is ${hidden}, twice: ${hidden}.`);
  }
});

test.each([
  ['password', 'hush-2026'],
  ['password', 'hushhorsebatterystaple'],
  ['password', 'hush horse battery staple'],
  ['secret_access_key', 'hush/K7MDENG/bPxRfiCY'],
])('the %s "%s" in a tool call’s arguments is taken out of the prompt that gave it, too', (name, secret) => {
  const { write, text } = callLog();
  const event = { candidates: [{ content: { parts: [{ functionCall: { args: { [name]: secret } } }] } }] };
  write(CHAT, saying(`Log in with ${secret}.`), `data: ${JSON.stringify(event)}\n\n`);
  expect(text()).not.toContain('hush');
});

test('the rest of a redacted body keeps its bytes', () => {
  const { write, text } = callLog();
  write(CHAT, '{"messages": [], "2": 1.0, "1": "\\u4f60", "api_key" : "hush", "api_key": "hush"}');
  expect(text()).toMatch(
    /\{"messages": \[\], "2": 1.0, "1": "\\u4f60", "api_key" : "(REDACTED-\w+)", "api_key": "\1"\}/,
  );
});

test('a command is logged without its credentials', () => {
  const command = ['env', 'MY_TOKEN=hush1', 'agent', '--api-key', 'hush2', '--max-tokens', '5', '--secret=hush3'];
  command.push('-H', 'Authorization: Bearer hush4', 'https://me:hush5@gw.example/?key=hush6&page=2', 'x --token hush7');
  const { write, records, text } = callLog({ run: { id: 'r', command } });
  write(CHAT, saying('Hello'));
  expect(text()).not.toContain('hush');
  expect(records()[0].run.command.map((word) => word.replace(/REDACTED-\w{8}/g, '*'))).toEqual(
    command.map((word) => word.replace(/hush\d/g, '*')),
  );
});

test('an account is one hash for one owner, whatever is renewed', () => {
  const { write, records, text } = callLog();
  const token = (claims) => `Bearer eyJhbGciOiJub25lIn0.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.x`;
  const signed = (date) => `AWS4-HMAC-SHA256 Credential=AKIAHUSH0123456789/${date}/us-east-1, Signature=${date}`;
  const pairs = [
    [{ 'x-api-key': secret('a') }, { authorization: `Bearer ${secret('a')}` }],
    [{ 'x-api-key': secret('b') }, { 'x-api-key': secret('b') }],
    ['a', 'b'].map((name) => ({ 'x-api-key': secret(name), 'anthropic-workspace-id': 'hush-w' })),
    [1, 2].map((exp) => ({ authorization: token({ sub: 'hush', exp }) })),
    [1, 2].map((date) => ({ authorization: signed(date) })),
  ];
  for (const headers of [...pairs.flat(), { authorization: 'Bearer ya29.hush' }])
    write(CHAT, saying('Hi'), {}, { headers });
  const accounts = records().map(({ account }) => account);
  expect(accounts.pop()).toBeUndefined();
  expect(accounts.map((account) => accounts.indexOf(account))).toEqual([0, 0, 2, 2, 4, 4, 6, 6, 8, 8]);
  expect(text()).not.toMatch(/hush/i);
});

test('the scanner finds the strings that JSON.parse finds', () => {
  const stringsIn = (value) =>
    typeof value === 'string'
      ? [value]
      : Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([key, inner]) => [
          ...(Array.isArray(value) ? [] : [key]),
          ...stringsIn(inner),
        ]);
  fc.assert(
    fc.property(fc.jsonValue(), fc.nat(2), (value, indent) => {
      expect(findStrings(JSON.stringify(value, null, indent)).map((found) => found.value)).toEqual(stringsIn(value));
    }),
    { seed: 1, numRuns: 300 },
  );
});
