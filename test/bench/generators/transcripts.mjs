import { newAgent, START } from './agents.mjs';
import { anthropicUsage, apis } from './apis.mjs';
import { RequestRecords } from './request-records.mjs';

const { model } = apis.anthropic;
const HOUR = 3_600_000;

function bookkeeping(random) {
  return random.pick([
    ['attachment', { attachment: { type: 'reminder', content: random.text(random.size(20, 1000)) } }],
    ['system', { subtype: 'turn_duration', durationMs: random.between(500, 90_000), isMeta: false }],
    ['file-history-snapshot', { messageId: random.uuid(), snapshot: { trackedFileBackups: {} } }],
    ['last-prompt', { lastPrompt: random.text(60), leafUuid: random.uuid() }],
    ['permission-mode', { permissionMode: 'default' }],
  ]);
}

/** Claude Code sessions of `sessionBytes` each, one after another. A reply is a line per block, and 2% follow an expiry. */
export function* transcripts(random, { sessionBytes, withRequests, isBusy, resultLength = [200, 20_000] }) {
  const agent = withRequests && newAgent(random);
  const shape = agent && {
    system: [{ type: 'text', text: agent.rules }],
    tools: agent.tools.map((tool) => apis.anthropic.tool(tool)),
  };
  for (let start = START; ; start += HOUR) {
    const session = random.uuid();
    const records = shape && new RequestRecords(session, shape, model);
    if (records) yield { line: records.opening(), session };
    let [parentUuid, time, bytes, cached, added, turn] = [null, start, 0, 0, 0, 0];
    const entry = (type, fields) => {
      const uuid = random.uuid();
      const timestamp = new Date((time += random.between(200, 4000))).toISOString();
      const place = { userType: 'external', entrypoint: 'cli', cwd: '/home/dev/shop', sessionId: session };
      const line = JSON.stringify({
        parentUuid,
        isSidechain: false,
        ...fields,
        type,
        uuid,
        timestamp,
        ...place,
        version: '2.1.143',
        gitBranch: 'main',
      });
      parentUuid = uuid;
      bytes += line.length + 1;
      return { line, session };
    };

    while (bytes < sessionBytes) {
      // A context is cleared long before it would overflow.
      if (turn === 0 || cached > 160_000) {
        if (turn > 0)
          yield entry('system', {
            parentUuid: null,
            logicalParentUuid: parentUuid,
            subtype: 'compact_boundary',
            compactMetadata: { trigger: 'auto', preTokens: cached },
          });
        const content = random.text(400);
        yield entry('user', { message: { role: 'user', content } });
        records?.clear();
        records?.add('user', content);
        [cached, added] = [0, 20_000];
      }
      const expired = cached > 0 && random.next() < 0.02;
      if (expired) time += 2 * HOUR;
      const cacheRead = expired ? 0 : cached;
      const usage = {
        input: cached + added + 3,
        cacheRead,
        cacheWrite: cached + added - cacheRead,
        output: random.size(40, 900),
      };
      const call = {
        type: 'tool_use',
        id: `toolu_${random.id()}`,
        name: 'Read',
        input: { file_path: `/home/dev/shop/${random.id(8)}.ts` },
      };
      const blocks = [
        { type: 'thinking', thinking: random.text(random.size(50, 1500)), signature: random.base64(400) },
        { type: 'text', text: random.text(random.size(50, 800)) },
        call,
      ].slice(random.between(0, 2));
      const cache_creation = { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: usage.cacheWrite };
      const billed = { ...anthropicUsage(usage), cache_creation, service_tier: 'standard' };
      if (isBusy) Object.assign(billed, { iterations: [{ ...billed, type: 'message' }], speed: 'standard' });
      const [id, requestId] = [`msg_${random.id()}`, `req_${random.id()}`];
      const requestRef = records && random.uuid();
      if (records) yield { line: records.request(requestRef, time), session };
      for (const content of blocks) {
        const message = {
          model,
          id,
          type: 'message',
          role: 'assistant',
          content: [content],
          stop_reason: 'tool_use',
          stop_sequence: null,
          usage: billed,
        };
        const counted = content === call && {
          usage,
          broke: cached === 0 ? undefined : expired,
          earlierLines: blocks.length - 1,
        };
        yield { ...entry('assistant', { message, requestId, requestRef }), ...counted };
      }
      const text = random.text(random.size(...resultLength));
      const content = [{ tool_use_id: call.id, type: 'tool_result', content: text }];
      records?.add('assistant', blocks);
      records?.add('user', content);
      yield entry('user', {
        message: { role: 'user', content },
        toolUseResult: { type: 'text', file: { filePath: call.input.file_path, content: text } },
      });
      for (let count = isBusy ? random.between(0, 4) : 0; count > 0; count--) {
        const [type, fields] = bookkeeping(random);
        yield 'attachment' in fields || 'subtype' in fields
          ? entry(type, fields)
          : { line: JSON.stringify({ type, ...fields, sessionId: session }), session };
      }
      [cached, added] = [cached + added, usage.output + Math.ceil(text.length / 4)];
      turn++;
    }
  }
}
