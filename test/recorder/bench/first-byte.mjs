/** Prints how many ms later the response to a POST begins than that to a PUT, which no hook looks at. */
import { setTimeout } from 'node:timers/promises';

const [watchedUrl, controlUrl, bytes, pairs] = process.argv.slice(2);
const body = JSON.stringify({
  model: 'claude-opus-5-5',
  messages: [{ role: 'user', content: 'word '.repeat(bytes / 5) }],
});

async function firstByte(method, url) {
  // The recorder writes the previous call in this pause.
  await setTimeout(10 + bytes / 5e4);
  const start = performance.now();
  const response = await fetch(`${url}/v1/messages`, { method, body });
  const elapsed = performance.now() - start;
  await response.text();
  return elapsed;
}

const added = [];
while (added.length < pairs) added.push((await firstByte('POST', watchedUrl)) - (await firstByte('PUT', controlUrl)));
console.log(added.toSorted((a, b) => a - b)[pairs >> 1]);
