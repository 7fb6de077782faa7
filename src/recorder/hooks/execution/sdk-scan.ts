/** Guesses, before a Node program runs, whether it calls a model. A wrong guess costs speed or evidence, never a call. */

import fs from 'node:fs';
import path from 'node:path';
import type { Hello } from '../protocol';
import { isOwnFile } from './workspace-file';

const MODEL_WORDS =
  /anthropic|openai|claude|gpt-|genai|gemini|generativelanguage|vertex-?ai|bedrock|langchain|mastra|ollama|mistral|groq|cohere|llamaindex|ai-sdk|['"]ai['"]|chat\/completions|\/v1\/(messages|responses)/i;
const IMPORT = /\b(?:from|import|require)\s*\(?\s*['"`]([^'"`\n]+)['"`]/g;
/** An alias or a computed path may lead anywhere in the workspace. */
const UNRESOLVABLE = /^(@\/|~|#|src\/)|\$\{/;
const ENDINGS = ['', '.ts', '.js', '.tsx', '.mts', '.mjs', '.cts', '.cjs', '/index.ts', '/index.js'];
const MOST_FILES = 200;

const LOADER = /(?:^|node_modules[\\/](?:\.bin[\\/])?|bin[\\/]|=)(?:jest|vitest|tinypool|ts-node)\b/;

export function usesLoader({ argv, env }: Hello): boolean {
  return [...argv, ...(env.NODE_OPTIONS?.split(' ') ?? [])].some((word) => LOADER.test(word));
}

/** Package managers, compilers and test runners start in `node_modules` or outside the workspace, and get a no. */
export function mayCallModels(entry: string, workspace: string): boolean {
  const first = path.isAbsolute(entry) ? (resolve(entry) ?? mainOf(entry)) : undefined;
  const files = new Set(first && isOwnFile(first, workspace) ? [first] : []);
  for (const file of files) {
    const text = read(file);
    if (MODEL_WORDS.test(text) || files.size > MOST_FILES) return true;
    for (const [, name = ''] of text.matchAll(IMPORT)) {
      if (UNRESOLVABLE.test(name)) return true;
      const imported = name.startsWith('.') ? resolve(path.resolve(path.dirname(file), name)) : undefined;
      if (imported) files.add(imported);
    }
  }
  return false;
}

/** For `node .`. */
function mainOf(folder: string): string | undefined {
  const main = /"main"\s*:\s*"([^"]+)"/.exec(read(path.join(folder, 'package.json')))?.[1];
  return main && resolve(path.resolve(folder, main));
}

function resolve(base: string): string | undefined {
  // TypeScript imports `x.ts` as `x.js`.
  for (const file of [...ENDINGS.map((ending) => base + ending), base.replace(/js(x?)$/, 'ts$1')]) {
    try {
      if (fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return fs.realpathSync(file);
    } catch {
      // A part of the path is a file.
    }
  }
  return undefined;
}

function read(file: string): string {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
