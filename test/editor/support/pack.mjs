import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { project } from './server.mjs';

/** Packages a throwaway extension in `folder`, and returns its VSIX. */
export function packExtension(folder, manifest, files) {
  const whole = {
    publisher: 'test',
    version: '1.0.0',
    engines: { vscode: '^1.100.0' },
    files: Object.keys(files),
    ...manifest,
  };
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries({ ...files, 'package.json': JSON.stringify(whole) })) {
    fs.writeFileSync(path.join(folder, name), text);
  }
  const flags = ['--no-dependencies', '--allow-missing-repository', '--skip-license', '--out', 'packed.vsix'];
  execFileSync(path.join(project, 'node_modules/.bin/vsce'), ['package', ...flags], { cwd: folder, stdio: 'pipe' });
  return path.join(folder, 'packed.vsix');
}
