// The entry point of a pool worker.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { alignClock } from './checkpoint.js';
import { toSentError } from './errors.js';
import { relayThrough } from './helpers/helper-call.js';
import { type Reply, type Request, startJob, type Transferring } from './job.js';
import { adoptKernelModule } from './kernel-loader.js';
import { drainSamples } from './profiler.js';
import { adoptTerminationGuard } from './termination.js';

const port = parentPort as MessagePort;
const jobs = new Map<number, ReturnType<typeof startJob>>();

function reply(message: Reply, transfer?: ArrayBuffer[]): void {
  port.postMessage(message, transfer);
}

async function serve(request: Request): Promise<void> {
  if ('closedJobId' in request) {
    jobs.delete(request.closedJobId);
    return;
  }
  try {
    if (request.definition) jobs.set(request.jobId, startJob(request.definition));
    const run = await jobs.get(request.jobId);
    const result = run?.(request.task) as Transferring | undefined;
    reply({ result, samples: drainSamples() }, result?.transfer);
  } catch (error) {
    reply({ failure: toSentError(error), samples: drainSamples() });
  }
}

function start(): void {
  port.on('message', serve);
  reply('ready');
}

alignClock(workerData.createdAt);
adoptTerminationGuard(workerData.guard);
adoptKernelModule(workerData.kernelModule);
relayThrough(port);
// A module that does not load is reported with its first task.
import(workerData.firstModuleUrl).then(start, start);
