// The write gate: a process in a sandbox that makes every change of a file on behalf of the others, if its rules allow that.
// It connects their sockets too. A mount can guard only what exists, and this can refuse a name. Only Linux has one.
export type { Place } from './linux/gate/caller.js';
export { GATE_DESCRIPTORS, startBehindGate } from './linux/gate/init.js';
export { type Change, type EntryKind, type GateRules, kindOf } from './linux/gate/requests.js';
export { serveGate } from './linux/gate/serve.js';
