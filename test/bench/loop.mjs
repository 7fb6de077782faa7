// The baseline: parses every line of a log, or of a folder's logs, and analyses nothing.
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';

const target = process.argv[2];
const files = fs.statSync(target).isDirectory()
  ? fs.readdirSync(target).map((name) => path.join(target, name))
  : [target];
for (const file of files) {
  for await (const line of readline.createInterface({ input: fs.createReadStream(file), crlfDelay: Infinity }))
    JSON.parse(line);
}
