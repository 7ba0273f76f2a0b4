// The entry point of the process that runs one of the doctor's checks, so that a crash or a hang there can be reported.
import { writeSync } from 'node:fs';
import { CHECKS, type CheckName, type Finding, type Subject } from './checks.js';

const [name, subject] = JSON.parse(process.argv[2]) as [CheckName, Subject];
void CHECKS[name](subject)
  .catch((error): Finding => ({ state: 'failed', detail: error.message }))
  .then((finding) => {
    writeSync(1, `\n${JSON.stringify(finding)}`);
    process.exit();
  });
