/** Jest, Vitest and ts-node compile a file in memory, and give Node no source map. The map is in the code that they run. */

import Module from 'node:module';
import vm from 'node:vm';
import type { CoveredScript } from '../protocol';
import type { Hook } from './hook';
import type { OwnFile } from './workspace-files';

type Compiled = CoveredScript['compiled'];

const INLINE_MAP = /\/\/# sourceMappingURL=data:application\/json;(?:charset=[\w-]+;)?base64,([\w+/=]+)/;

/** Calls `onLoad` just before V8 compiles a file of the workspace. */
export function watchLoaders(hook: Hook, ownFile: OwnFile, onLoad: (file: string, read: () => Compiled) => void): void {
  const observe = (code: unknown, ...rest: unknown[]) => {
    const last = rest.find((one) => typeof one === 'string') ?? rest[rest.length - 1];
    const name = typeof last === 'string' ? last : (last as vm.ScriptOptions | undefined)?.filename;
    const file = typeof name === 'string' && ownFile(name);
    if (file && typeof code === 'string') onLoad(file, () => compiledIn(code));
  };
  hook.before(Module.prototype, '_compile', observe);
  for (const name of ['compileFunction', 'runInThisContext', 'runInContext']) hook.before(vm, name, observe);
  Module.syncBuiltinESMExports();
}

function compiledIn(code: string): Compiled {
  const encoded = INLINE_MAP.exec(code.slice(code.lastIndexOf('//# sourceMappingURL=')))?.[1];
  if (!encoded) return undefined;
  const map = { ...JSON.parse(Buffer.from(encoded, 'base64').toString()), sourcesContent: undefined };
  return { map, lineLengths: code.split(/[\n\u2028\u2029]/).map((line) => line.length) };
}
