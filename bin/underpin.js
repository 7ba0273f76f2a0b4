#!/usr/bin/env node
import { existsSync } from 'node:fs';

const main = new URL('../dist/bundle/main.js', import.meta.url);
if (existsSync(main)) {
  await import(main.href);
} else {
  console.error('underpin: the package is not built. Run "npm ci" in its folder.');
  process.exitCode = 2;
}
