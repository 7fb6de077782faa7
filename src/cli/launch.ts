#!/usr/bin/env node
/**
 * Runs the bundle from the bytecode that the build saved, as compiling it takes longer than a small report does.
 * V8 ignores bytecode from another version of itself, and compiles as usual.
 */
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

const filename = `${__dirname}/cli-main.js`;
const cachedData = readFileSync(`${__dirname}/cli-main.cache`);

/** Exported for the build, which saves its bytecode after a run. */
export const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });

script.runInThisContext()(require, __dirname);
