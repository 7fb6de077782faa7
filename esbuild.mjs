import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import esbuild from 'esbuild';
import { buildCli } from './scripts/build-cli.mjs';

const require = createRequire(import.meta.url);

/** Large libraries get a file each. A run that never imports one does not parse it, and other runs parse it only once. */
const inOwnFile = {
  'gpt-tokenizer/encoding/o200k_base': 'tokenizer',
  '@vscode/tree-sitter-wasm': 'tree-sitter',
  '@pydantic/genai-prices': 'prices',
  yaml: 'yaml',
  zod: 'zod',
  '@modelcontextprotocol/server': 'mcp',
  '@modelcontextprotocol/server/stdio': 'mcp-stdio',
};

/** Points those imports, and `require.resolve` of a grammar, at files beside the bundle. */
const besideBundle = {
  name: 'beside-bundle',
  setup(build) {
    build.onResolve({ filter: /\.wasm$/ }, (wasm) => {
      const name = path.basename(wasm.path);
      fs.copyFileSync(require.resolve(wasm.path), path.join('dist', name));
      return { path: `./${name}`, external: true };
    });
    build.onResolve({ filter: /^[^.]/ }, (library) => {
      const name = library.kind !== 'entry-point' && inOwnFile[library.path.replace(/^zod\/v4$/, 'zod')];
      return name ? { path: `./${name}.js`, external: true } : undefined;
    });
  },
};

/** Imports the editor's API once. Left external, it is copied for each file that imports it, which slows activation. */
const oneEditorImport = {
  name: 'one-editor-import',
  setup(build) {
    build.onResolve({ filter: /^vscode$/ }, ({ namespace }) =>
      namespace === 'editor' ? { external: true } : { path: 'api', namespace: 'editor' },
    );
    build.onLoad({ filter: /^/, namespace: 'editor' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

const common = { bundle: true, minify: !process.argv.includes('--debug'), outdir: 'dist', logLevel: 'warning' };
const node = {
  ...common,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // The ES module build of fdir reads this as it loads.
  define: { 'import.meta.url': '__dirname' },
};
const own = {
  ...node,
  plugins: [besideBundle, oneEditorImport],
  // `require` starts faster than the ES module loader. Libraries keep theirs: tree-sitter shadows `require`.
  supported: { 'dynamic-import': false },
};

fs.rmSync('dist', { recursive: true, force: true });
fs.mkdirSync('dist');
fs.cpSync('src/recorder/hooks/python', 'dist/python', {
  recursive: true,
  filter: (file) => !file.includes('__pycache__'),
});
await Promise.all([
  buildCli(own),
  // NODE_OPTIONS reaches every Node that the program starts, and a syntax error in an old one would fail the program.
  esbuild.build({ ...own, target: 'node12', entryPoints: { hook: 'src/recorder/hooks/node/main.ts' } }),
  esbuild.build({
    ...own,
    entryPoints: {
      extension: 'src/extension/main.ts',
      worker: 'src/engine/worker.ts',
      recorder: 'src/extension/recorder-thread.ts',
    },
  }),
  esbuild.build({
    ...node,
    plugins: [besideBundle],
    entryPoints: Object.entries(inOwnFile).map(([from, out]) => ({ in: from, out })),
  }),
  esbuild.build({
    ...common,
    entryPoints: ['src/webview/main.tsx', 'src/webview/styles/index.css'].map((from) => ({ in: from, out: 'webview' })),
    target: 'chrome130',
    loader: { '.ttf': 'file' },
    assetNames: '[name]',
  }),
]);
