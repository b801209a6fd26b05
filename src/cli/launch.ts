#!/usr/bin/env node
// The `coppice` executable. It runs `main.ts` from saved bytecode, which spares compiling it at every start.
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { compiled } from './compiled.js';

const require = createRequire(import.meta.url);
const bundle = require.resolve('./command.cjs');
compiled(bundle).runInThisContext()(require, bundle, dirname(bundle), (name: string) => import(name));
