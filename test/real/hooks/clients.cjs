/** Posts a prompt with each named client to each URL in `job.json`, and prints what the client made of the response. */
const { createHash } = require('node:crypto');
const events = require('node:events');
const fs = require('node:fs');
const { buffer } = require('node:stream/consumers');

const { clients: names, urls, proxy } = JSON.parse(fs.readFileSync('job.json', 'utf8'));
const headers = { 'content-type': 'application/json', 'x-api-key': 'key-in-a-header-0123456789' };

const fetched = async (response) => [response.status, Buffer.from(await response.arrayBuffer())];
const undiciRequest =
  (name, options = () => ({})) =>
  async (url, body) => {
    const response = await require(name).request(url, { method: 'POST', headers, body, ...options(require(name)) });
    return [response.statusCode, await buffer(response.body)];
  };
const undiciFetch = (name, settings) => (url, body) => {
  const undici = require(name);
  const dispatcher = proxy ? new undici.ProxyAgent(proxy) : new undici.Agent(settings);
  return undici
    .fetch(url, { method: 'POST', headers, body, dispatcher })
    .then(fetched)
    .finally(() => dispatcher.destroy());
};
const talk = (socket, body) =>
  new Promise((resolve, reject) => {
    socket.onopen = () => socket.send(JSON.stringify({ type: 'response.create', ...JSON.parse(body) }));
    socket.onerror = () => reject(new Error('The socket failed.'));
    socket.onmessage = ({ data }) => {
      if (JSON.parse(data).type !== 'response.completed') return;
      socket.close();
      resolve([101, data]);
    };
  });

const clients = {
  fetch: (url, body) => fetch(url, { method: 'POST', headers, body }).then(fetched),
  'fetch with a Request': (url, body) => fetch(new Request(url, { method: 'POST', headers, body })).then(fetched),
  'undici 5': undiciRequest('undici5', ({ Agent }) => ({ dispatcher: new Agent() })),
  'undici 7': undiciRequest('undici7', ({ Agent }) => ({ dispatcher: new Agent() })),
  'undici 7 fetch': undiciFetch('undici7'),
  'undici 7 over HTTP/2': undiciFetch('undici7', { allowH2: true }),
  'undici 8': undiciRequest('undici8', ({ Agent }) => ({ dispatcher: new Agent() })),
  'undici 8 fetch': undiciFetch('undici8'),
  async http(url, body) {
    const request = require(new URL(url).protocol.slice(0, -1)).request(url, { method: 'POST', headers });
    request.write(body.slice(0, 20));
    const [response] = await events.once(request.end(body.slice(20)), 'response');
    request.on('error', () => {});
    return [response.statusCode, await buffer(response)];
  },
  async axios(url, body) {
    const response = await require('axios').post(url, body, {
      headers,
      responseType: 'arraybuffer',
      validateStatus: null,
    });
    return [response.status, response.data];
  },
  async http2(url, body) {
    const { origin, pathname } = new URL(url);
    const session = require('node:http2')
      .connect(origin)
      .on('error', () => {});
    try {
      const stream = session.request({ ':method': 'POST', ':path': pathname, ...headers }).end(body);
      let status;
      stream.on('response', (head) => (status = head[':status']));
      const received = await buffer(stream);
      return [status, received];
    } finally {
      session.close();
    }
  },
  ws: (url, body) => talk(new (require('ws'))(url), body),
  WebSocket: (url, body) => talk(new WebSocket(url), body),
  'undici 8 WebSocket': (url, body) => talk(new (require('undici8').WebSocket)(url), body),
};

async function main() {
  for (const client of names) {
    for (const url of urls) {
      const prompt = { model: 'claude-opus-5-5', max_tokens: 9, messages: [{ role: 'user', content: `${client} 说` }] };
      const outcome = await clients[client](
        url,
        JSON.stringify(url.endsWith('/tickets') ? { title: 'This request holds no prompt.' } : prompt),
      ).then(
        ([status, body]) => ({ status, body: createHash('sha1').update(body).digest('hex') }),
        (error) => ({ error: `${error.code ?? error.message} ${error.cause?.code ?? ''}` }),
      );
      console.log(JSON.stringify({ client, url, ...outcome }));
    }
  }
}

void main();
