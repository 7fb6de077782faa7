import { expect, test, vi } from 'vitest';
import { oddResponses, startOddServer } from '../support/upstream-odd.mjs';
import { open, recording } from './harness';

const responses = oddResponses(200, 13);

async function withHttp(url, body) {
  const response = await open(url, body, { maxHeaderSize: 1e6 });
  const chunks = [];
  const ended = await new Promise((resolve) =>
    response
      .on('data', (chunk) => chunks.push(chunk))
      .on('end', () => resolve('whole'))
      .on('error', ({ code }) => resolve(code)),
  );
  const { statusCode, statusMessage, rawHeaders, trailers } = response;
  return { statusCode, statusMessage, rawHeaders, trailers, ended, body: Buffer.concat(chunks).toString('latin1') };
}

async function withFetch(url, body) {
  const response = await fetch(url, { method: 'POST', body });
  const { status, statusText, headers } = response;
  return { status, statusText, headers: [...headers], body: await response.text().catch(() => 'failed') };
}

test.each([withHttp, withFetch])(
  'odd responses give through the proxy what they give without it: %o',
  async (client) => {
    const { upstream, url, recorder } = await recording(startOddServer(responses));
    for (const [odd, response] of responses.entries()) {
      const body = JSON.stringify({ model: 'm', messages: [], odd });
      const result = (address) => client(address, body).catch((error) => error.code ?? error.cause.code);
      expect(await result(url), JSON.stringify(response).slice(0, 500)).toEqual(
        await result(`${upstream.url}/v1/messages`),
      );
    }
    await vi.waitFor(() => expect(recorder.counts.recorded).toBe(responses.length));
  },
  30_000,
);
