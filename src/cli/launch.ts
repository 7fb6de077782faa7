#!/usr/bin/env node
/** Compiling the bundle takes longer than a small report does. From version 22.8 on, Node can keep the compiled code. */
const { enableCompileCache } = require('node:module') as { enableCompileCache?: () => unknown };

enableCompileCache?.();
require(`${__dirname}/cli-main.js`);
