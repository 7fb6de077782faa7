import fs from 'node:fs';

/** The GitHub Actions workflow that docs/ci.md gives. */
export const workflow = /```yaml\n([^]*?)```/.exec(
  fs.readFileSync(new URL('../../docs/ci.md', import.meta.url), 'utf8'),
)[1];
