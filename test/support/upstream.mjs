import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { countTokens, PromptCache } from './upstream-cache.mjs';
import { replies } from './upstream-replies.mjs';

const routes = {
  anthropic: /\/v1\/messages$/,
  chat: /\/chat\/completions$/,
  responses: /\/responses$/,
  gemini: /\/models\/([^/]+):(generateContent|streamGenerateContent)$/,
};

/**
 * Serves `handler(request, response, body)` on loopback, and keeps what it was sent in `received`. With `answerMessage`
 * it takes WebSockets too, and sends the list of events that this returns for each message.
 */
export async function startServer(handler, answerMessage) {
  const received = [];
  const server = http.createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    received.push({ method: request.method, url: request.url, headers: request.headers, body });
    handler(request, response, body);
  });
  const sockets = answerMessage && new WebSocketServer({ server, perMessageDeflate: true });
  sockets?.on('connection', (socket, { url, headers }) =>
    socket
      .on('error', () => socket.terminate())
      .on('message', (body) => {
        received.push({ method: 'MESSAGE', url, headers, body });
        for (const event of answerMessage(JSON.parse(body))) socket.send(JSON.stringify(event));
      }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    received,
    /** Points every SDK here, so that no test can reach a real provider. */
    env: { ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1`, GOOGLE_GEMINI_BASE_URL: url },
    close() {
      for (const socket of sockets?.clients ?? []) socket.terminate();
      server.closeAllConnections();
      return once(server.close(), 'close');
    },
  };
}

/**
 * A provider on loopback that speaks Anthropic, OpenAI Chat and Responses, and Gemini, and caches prefixes as they do.
 * `now` is its clock. With `dropMarkers` it is a gateway that strips `cache_control`; with `caches: false`, one that
 * sends each request to a cold machine. `text` is its reply, or a function that makes one from the request.
 */
export async function startUpstream({ now = Date.now, dropMarkers = false, caches = true, text = 'OK' } = {}) {
  const cache = new PromptCache();
  let id = 0;
  /** The input of each stored response, with its output. */
  const stored = new Map();
  const serve = (api, sent) => {
    const earlier = stored.get(sent.previous_response_id);
    const call = earlier ? { ...sent, input: [...earlier, ...sent.input] } : sent;
    const counts = (caches ? cache : new PromptCache()).serve(api, call, now());
    const said = typeof text === 'function' ? text(call) : text;
    const reply = replies[api]({ id: ++id, model: call.model, text: said, output: countTokens(said), ...counts }, call);
    if (api === 'responses' && Array.isArray(call.input))
      stored.set(reply.body.id, [...call.input, ...reply.body.output]);
    return reply;
  };
  const handler = (request, response, body) => {
    const { pathname } = new URL(request.url, 'http://localhost');
    const api = Object.keys(routes).find((name) => routes[name].test(pathname));
    if (!api) return sendJson(response, 404, { error: { type: 'not_found_error', message: 'No such route.' } });

    const [, model, method] = routes[api].exec(pathname);
    const call = {
      model,
      ...JSON.parse(body, (key, value) => (dropMarkers && key === 'cache_control' ? undefined : value)),
    };
    const reply = serve(api, call);
    if (!call.stream && method !== 'streamGenerateContent') return sendJson(response, 200, reply.body);

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of reply.events) {
      const data = typeof event === 'string' ? event : JSON.stringify(event);
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`);
    }
    response.end();
  };
  return startServer(handler, (call) => serve('responses', call).events);
}

function sendJson(response, status, body) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
