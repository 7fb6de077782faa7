/** A server that sends odd but possible responses, byte by byte as a seed decides. */
import { once } from 'node:events';
import net from 'node:net';
import zlib from 'node:zlib';
import fc from 'fast-check';

const reply = '{"id":"msg_1","content":[{"type":"text","text":"你好"}],"usage":{"input_tokens":5}}';
const codings = {
  gzip: zlib.gzipSync,
  deflate: zlib.deflateSync,
  br: zlib.brotliCompressSync,
  odd: (text) => Buffer.from(text),
};

const oddResponse = fc.record({
  early: fc.constantFrom('', '', '', 'HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n'),
  version: fc.constantFrom('1.1', '1.1', '1.0'),
  status: fc.constantFrom(200, 200, 200, 204, 299, 304, 400, 429, 529, 999),
  reason: fc.constantFrom('OK', '', 'a\x01b', 'a\x7fb', '好', 'a\tb'),
  headers: fc.subarray([
    'Content-Disposition: attachment; filename="报告.txt"',
    `X-Long: ${'x'.repeat(20_000)}`,
    'Set-Cookie: a=1\r\nSet-Cookie: b=2',
    'X-Empty:',
    'x-MiXed: \tpadded',
    'Content-Type: text/event-stream',
  ]),
  body: fc.constantFrom(reply, reply, '', `data: ${reply}\n\n`.repeat(900), '\0\u00ff<html>', '{"cut":'),
  coding: fc.constantFrom(undefined, undefined, ...Object.keys(codings)),
  framing: fc.constantFrom('length', 'chunked', 'trailers', 'close'),
  ending: fc.constantFrom('whole', 'whole', 'whole', 'whole', 'cut', 'silent'),
  writeSize: fc.constantFrom(50, 4000, 1e6),
});

export const oddResponses = (count, seed) => fc.sample(oddResponse, { numRuns: count, seed });

function bytesOf({ early, version, status, reason, headers, body, coding, framing, ending }) {
  if (ending === 'silent') return Buffer.alloc(0);
  const content = coding ? codings[coding](body) : Buffer.from(body);
  const isChunked = version === '1.1' && (framing === 'chunked' || framing === 'trailers');
  const lines = [
    `${early}HTTP/${version} ${status} ${reason}`,
    ...(framing === 'length' ? [`Content-Length: ${content.length}`] : isChunked ? ['Transfer-Encoding: chunked'] : []),
    ...(coding ? [`Content-Encoding: ${coding}`] : []),
    ...headers,
    'Connection: close',
  ];
  const chunk = content.length > 0 ? [`${content.length.toString(16)};odd=1\r\n`, content, '\r\n'] : [];
  const parts = isChunked ? [...chunk, `0\r\n${framing === 'trailers' ? 'X-Sum: 1\r\n' : ''}\r\n`] : [content];
  const framed =
    status === 204 || status === 304 ? Buffer.alloc(0) : Buffer.concat(parts.map((part) => Buffer.from(part)));
  const head = Buffer.from(`${lines.join('\r\n')}\r\n\r\n`);
  return Buffer.concat([head, ending === 'cut' ? framed.subarray(0, framed.length / 2) : framed]);
}

/** Answers a request whose JSON body has `"odd": N` with the Nth of these responses. */
export async function startOddServer(responses) {
  const server = net.createServer((socket) => {
    let request = '';
    socket.setNoDelay().on('error', () => socket.destroy());
    socket.on('data', async (data) => {
      request += data;
      const response = responses[/"odd": ?(\d+)\}(\r\n0\r\n\r\n)?$/.exec(request)?.[1]];
      if (!response || (/chunked/i.test(request) && !request.endsWith('\r\n\r\n'))) return;
      const bytes = bytesOf(response);
      for (let at = 0; at < bytes.length && !socket.destroyed; at += response.writeSize) {
        await new Promise((written) => socket.write(bytes.subarray(at, at + response.writeSize), written));
      }
      socket.end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, env: { ANTHROPIC_BASE_URL: url }, close: () => void server.close() };
}
