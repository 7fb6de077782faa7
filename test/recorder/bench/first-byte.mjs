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

// Other work on the machine only ever adds time, so the fastest of each kind is the best estimate.
const [watched, control] = [[], []];
while (watched.length < pairs) {
  watched.push(await firstByte('POST', watchedUrl));
  control.push(await firstByte('PUT', controlUrl));
}
console.log(Math.min(...watched) - Math.min(...control));
