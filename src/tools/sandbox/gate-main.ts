// The first process of a sandbox on Linux. Its main thread starts the shell, and a second one is the write gate.
import { readFileSync } from 'node:fs';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { GATE_DESCRIPTORS, serveGate, startBehindGate } from '../../base/os/write-gate.js';
import { appendToLog } from './write-log.js';
import { type GuardedPaths, WriteRules } from './write-rules.js';

const { setup, log } = GATE_DESCRIPTORS;

if (isMainThread) {
  const { argv, env, rules } = JSON.parse(readFileSync(setup, 'utf8'));
  // It must exist before the filter does, which new threads inherit. Node would change the shell's streams if it used them.
  // It would also queue a warning for each native descriptor that the gate closes, on a loop that never turns.
  const options = { workerData: rules, stdout: true, stderr: true, trackUnmanagedFds: false };
  const server = new Worker(new URL(import.meta.url), options);
  void startBehindGate({ argv, env, server, onGated: () => appendToLog(log, 'gated') });
} else {
  const rules = new WriteRules(workerData as GuardedPaths, log);
  parentPort?.postMessage('loaded');
  parentPort?.once('message', (listener) => serveGate(listener, rules));
}
