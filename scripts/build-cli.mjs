/** Builds the command line for a fast start: most runs read a small log, so loading is most of their time. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import esbuild from 'esbuild';

const require = createRequire(import.meta.url);

/** Loads these parts of Node when one of their exports is first used, and not when a file imports them. */
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup(build) {
    const filter = /^(node:)?(child_process|crypto|fs\/promises|os|stream|zlib)$/;
    build.onResolve({ filter }, ({ path, namespace }) =>
      namespace === 'lazy' ? { path, external: true } : { path, namespace: 'lazy' },
    );
    build.onLoad({ filter, namespace: 'lazy' }, ({ path }) => {
      const getters = Object.keys(require(path)).map((name) => `get ${name}() { return load().${name}; }`);
      return {
        contents: `let loaded; const load = () => (loaded ??= require('${path}')); module.exports = { ${getters.join()} };`,
      };
    });
  },
};

/**
 * As it loads, the price library builds every provider's list, starts ICU to sort a few ASCII names, and relates every
 * unit to every other. Putting that off alters no price; a version that no longer matches only loads slowly.
 */
const lazyPrices = {
  name: 'lazy-prices',
  setup(build) {
    build.onLoad({ filter: /genai-prices.dist.index\.js$/ }, ({ path }) => ({
      contents: fs
        .readFileSync(path, 'utf8')
        .replace(
          /^ {4}(models|extractors): (\[\n[^]*?\n {4}\])/gm,
          "get $1() { return Object.defineProperty(this, '$1', { value: $2 }).$1; }",
        )
        .replace(/\b([\w.]+)\.localeCompare\(([\w.]+)\)/g, '($1 < $2 ? -1 : 1)')
        .replace(
          /new Set\(\s+(\[\.\.\.this\.#\w+\.values\(\)\]\.filter\(.*\.usageKey\))\s+\)/,
          '{ [Symbol.iterator]: () => $1.values() }',
        ),
    }));
  },
};

/** `options` are those of the other Node bundles. */
export async function buildCli(options) {
  const [launcher, bundle, cache] = ['cli.js', 'cli-main.js', 'cli-main.cache'].map((name) =>
    path.resolve(options.outdir, name),
  );
  await Promise.all([
    esbuild.build({ ...options, entryPoints: { cli: 'src/cli/launch.ts' } }),
    esbuild.build({
      ...options,
      entryPoints: { 'cli-main': 'src/cli/main.ts' },
      plugins: [lazyBuiltins, lazyPrices, ...options.plugins],
      // Node's own `performance` loads a dozen modules, and only its clock is used.
      banner: { js: '(function (require, __dirname) { const performance = { now: () => process.uptime() * 1000 };' },
      footer: { js: '})' },
    }),
  ]);
  // The launcher reads it as ASCII, which needs no decoding. esbuild escapes all but regular expressions.
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  fs.writeFileSync(bundle, fs.readFileSync(bundle, 'utf8').replace(/[\u0080-\uffff]/g, escape));

  // Only functions that have run have bytecode, so it is saved after a report on the sample.
  fs.writeFileSync(cache, '');
  // A function that was compiled further in that run would be so in every run, at its first call.
  const warmUp = `v8.setFlagsFromString('--no-sparkplug');
    const { script } = require(${JSON.stringify(launcher)});
    process.on('exit', () => {
      v8.setFlagsFromString('--sparkplug');
      fs.writeFileSync(${JSON.stringify(cache)}, script.createCachedData());
    });`;
  spawnSync(process.execPath, ['-e', warmUp, 'report', 'media/sample/.cacheblame', '--json'], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}
