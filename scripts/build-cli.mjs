/** Builds the command line for a fast start: most runs read a small log, so loading is most of their time. */
import { createRequire } from 'node:module';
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

/** `options` are those of the other Node bundles. */
export function buildCli(options) {
  const entryPoints = { cli: 'src/cli/launch.ts', 'cli-main': 'src/cli/main.ts' };
  return esbuild.build({ ...options, entryPoints, plugins: [lazyBuiltins, ...options.plugins] });
}
