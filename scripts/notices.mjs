/** Writes THIRD-PARTY-NOTICES.txt for the libraries that are really in dist/. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/** The holders of what @vscode/tree-sitter-wasm compiles in, from the licence of each project. */
const compiledIn = {
  'tree-sitter.wasm': 'Copyright (c) 2018-2024 Max Brunsfeld',
  'tree-sitter-go.wasm': 'Copyright (c) 2014 Max Brunsfeld',
  'tree-sitter-javascript.wasm': 'Copyright (c) 2014 Max Brunsfeld',
  'tree-sitter-python.wasm': 'Copyright (c) 2016 Max Brunsfeld',
  'tree-sitter-rust.wasm': 'Copyright (c) 2017 Maxim Sokolov',
  'tree-sitter-tsx.wasm': 'Copyright (c) 2017 Max Brunsfeld',
  'tree-sitter-typescript.wasm': 'Copyright (c) 2017 Max Brunsfeld',
};

const read = (file) =>
  fs
    .readFileSync(file, 'utf8')
    .replace(/^\uFEFF|\r/g, '')
    .trim();
const build = (...args) => execFileSync(process.execPath, ['esbuild.mjs', ...args], { stdio: 'inherit' });
const mit = (holders) => read('LICENSE').replace(/^Copyright .*/m, holders);

/** An unminified bundle names each of its inputs in a comment. */
function bundledPackages() {
  build('--debug');
  const bundles = fs.readdirSync('dist').filter((name) => /\.(js|css)$/.test(name));
  const inputs = bundles.flatMap((name) => [
    ...read(`dist/${name}`).matchAll(/^\s*\/[/*] \S*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm),
  ]);
  build();
  return [...new Set(inputs.map(([, name]) => name))].sort((a, b) => a.localeCompare(b, 'en'));
}

function packageNotice(name) {
  const folder = `node_modules/${name}`;
  const { version, license, author } = JSON.parse(read(`${folder}/package.json`));
  const holder = author?.name ?? author;
  const texts = fs
    .readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map((file) => read(`${folder}/${file}`));
  if (texts.length === 0 && !(license === 'MIT' && holder)) throw new Error(`${name} has no licence file.`);
  const heading = `${name} ${version} (${license})${holder ? `, by ${holder.replace(/ [<(].*/, '')}` : ''}`;
  return `${heading}\n\n${texts.join('\n\n') || mit(`Copyright (c) ${holder}`)}`;
}

function grammarNotice() {
  const holders = fs
    .readdirSync('dist')
    .filter((name) => name.endsWith('.wasm'))
    .map((name) => {
      if (!compiledIn[name]) throw new Error(`Add the copyright holder of ${name} to this script.`);
      return `${compiledIn[name]} (${name})`;
    });
  return `Tree-sitter and its grammars (MIT)\n\n${mit(holders.join('\n'))}`;
}

const notices = [...bundledPackages().map(packageNotice), grammarNotice()];
const opening =
  'Cacheblame includes the following works, bundled and otherwise unchanged.\n`npm run notices` writes this file.';
fs.writeFileSync('THIRD-PARTY-NOTICES.txt', `${[opening, ...notices].join(`\n\n${'-'.repeat(80)}\n`)}\n`);
console.log(notices.map((notice) => notice.split('\n')[0]).join('\n'));
