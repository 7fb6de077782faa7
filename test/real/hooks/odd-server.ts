/** Servers whose responses are odd in seeded ways. `/case/7/v1/messages` always gets the same bytes. */
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import { buffer } from 'node:stream/consumers';
import zlib from 'node:zlib';
import fc from 'fast-check';

const encoders = { identity: (bytes) => bytes, gzip: zlib.gzipSync, deflate: zlib.deflateSync };

export const cases = fc.sample(
  fc.record({
    status: fc.constantFrom(200, 200, 200, 400, 429, 529),
    statusText: fc.constantFrom('OK', '', 'Très bien', 'Odd\u0001text'),
    header: fc.constantFrom(
      'X-Plain: 1',
      'Content-Disposition: attachment; filename="报告.txt"',
      `X-Large: ${'x'.repeat(20_000)}`,
      'X-Twice: 1\r\nX-Twice: 2',
      'X-Empty:',
    ),
    early: fc.constantFrom('', '', '', 'HTTP/1.1 100 Continue\r\n\r\n'),
    encoding: fc.constantFrom(...Object.keys(encoders)),
    framing: fc.constantFrom('length', 'chunks', 'chunks with extras', 'close'),
    size: fc.constantFrom(0, 40, 70_000),
    ending: fc.constantFrom('whole', 'whole', 'whole', 'whole', 'cut', 'nothing', 'garbage'),
    packets: fc.integer({ min: 1, max: 4 }),
  }),
  { seed: 13, numRuns: 32 },
);

export const replyOf = (index) => ({
  id: `msg_${index}`,
  type: 'message',
  content: [{ type: 'text', text: '答'.repeat(cases[index].size) }],
  usage: { input_tokens: index + 1, output_tokens: 1 },
});

const indexOf = (url) => Number(/\/case\/(\d+)/.exec(url)[1]);
const bodyOf = (index) => encoders[cases[index].encoding](Buffer.from(JSON.stringify(replyOf(index))));
const split = (bytes, count) =>
  Array.from({ length: count }, (_, at) =>
    bytes.subarray((at * bytes.length) / count, ((at + 1) * bytes.length) / count),
  );

function wireBytes(index) {
  const { status, statusText, header, early, encoding, framing, ending } = cases[index];
  if (ending === 'nothing') return Buffer.alloc(0);
  if (ending === 'garbage') return Buffer.from('\u0000not HTTP at all\r\n\r\n');
  const body = bodyOf(index);
  const extras = framing === 'chunks with extras';
  const chunks = split(body, 3).flatMap((part) => [
    `${part.length.toString(16)}${extras ? ';a=b' : ''}\r\n`,
    part,
    '\r\n',
  ]);
  const framed = framing.startsWith('chunks')
    ? [...chunks, extras ? '0\r\nX-Trailer: 1\r\n\r\n' : '0\r\n\r\n']
    : [body];
  const length =
    { length: `Content-Length: ${body.length}\r\n`, close: '' }[framing] ?? 'Transfer-Encoding: chunked\r\n';
  const head = `${early}HTTP/1.1 ${status} ${statusText}\r\n${length}${header}\r\nContent-Type: application/json\r\nContent-Encoding: ${encoding}\r\nConnection: close\r\n\r\n`;
  const bytes = Buffer.concat([head, ...framed].map((part) => Buffer.from(part)));
  // Without framing, no client can tell that a response was cut.
  return ending === 'cut' && framing !== 'close' ? bytes.subarray(0, -Math.ceil(body.length / 2) - 20) : bytes;
}

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const urls = cases.map((_, index) => `http://127.0.0.1:${server.address().port}/case/${index}/v1/messages`);
  return { urls, close: () => void server.close() };
}

export const startOddServer = () =>
  listening(
    http.createServer(async (request) => {
      await buffer(request);
      const index = indexOf(request.url);
      for (const packet of split(wireBytes(index), cases[index].packets))
        await new Promise((written) => request.socket.write(packet, () => setImmediate(written)));
      request.socket.end();
    }),
  );

export const startOddHttp2Server = () =>
  listening(
    http2.createServer().on('stream', (stream, headers) => {
      const index = indexOf(headers[':path']);
      const { status, encoding, ending, packets } = cases[index];
      stream.on('error', () => {}).resume();
      stream.on('end', () => {
        if (ending === 'nothing') return stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
        stream.respond({ ':status': status, 'content-type': 'application/json', 'content-encoding': encoding });
        if (ending !== 'whole') return stream.write('{"id"', () => stream.destroy(new Error('Cut on purpose.')));
        for (const packet of split(bodyOf(index), packets)) stream.write(packet);
        stream.end();
      });
    }),
  );
