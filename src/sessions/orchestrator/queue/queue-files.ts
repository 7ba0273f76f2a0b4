// Stores the queued messages: a folder for each session, and in it a numbered file for each message. A file is written
// whole and never changed, so a crash cannot tear one, and a message costs the same however many wait.
import { mkdirSync, readdirSync } from 'node:fs';
import { readFile, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { syncFolder, writeAtomically } from '../../../base/os/atomic-write.js';
import { ifPresent } from '../../../base/runtime/system-error.js';
import { queuedPrompt } from '../../protocol/client-methods.js';
import { makePrivateFolder } from '../../protocol/data-folder.js';
import { RpcError } from '../../protocol/errors.js';
import type { QueuedPrompt } from '../../protocol/records.js';

const FORMAT = 'underpin-queued-message';
const VERSION = 1;
const DRAFT = '.new';
const MESSAGE_FILE = /^[1-9]\d*\.json$/;

const header = z.object({ format: z.literal(FORMAT), version: z.number() });

export interface QueueFile {
  /** The message's place in the queue, and its file's name. */
  number: number;
  bytes: number;
  prompt: QueuedPrompt;
}

export function encodePrompt(prompt: QueuedPrompt): Buffer {
  return Buffer.from(`${JSON.stringify({ format: FORMAT, version: VERSION, ...prompt })}\n`);
}

/** The host must have confirmed each `sessionId`, since it becomes part of a path. Failures are `STORAGE_FAILED`. */
export class QueueFiles {
  private readonly folder: string;
  private readonly warn: (message: string) => void;

  constructor(dataDir: string, warn: (message: string) => void) {
    this.folder = join(dataDir, 'queue');
    this.warn = warn;
  }

  sessionIds(): string[] {
    return ifPresent(() => readdirSync(this.folder)) ?? [];
  }

  hasMessages(sessionId: string): boolean {
    return ifPresent(() => readdirSync(join(this.folder, sessionId)))?.some((name) => MESSAGE_FILE.test(name)) ?? false;
  }

  /** Reads a session's messages in order. A damaged file is set aside. Throws `NEWER_FORMAT`. */
  read(sessionId: string): Promise<QueueFile[]> {
    return this.storing('read', async () => {
      const files: QueueFile[] = [];
      for (const name of ifPresent(() => readdirSync(join(this.folder, sessionId))) ?? []) {
        const path = join(this.folder, sessionId, name);
        if (name.endsWith(DRAFT)) await rm(path);
        if (!MESSAGE_FILE.test(name)) continue;
        const content = await readFile(path);
        const prompt = decodePrompt(content, path);
        if (prompt) files.push({ number: Number.parseInt(name, 10), bytes: content.length, prompt });
        else await this.setAside(path);
      }
      return files.sort((a, b) => a.number - b.number);
    });
  }

  /** Resolves once the message is on the disk. */
  write(sessionId: string, number: number, content: Buffer): Promise<void> {
    return this.storing('save', async () => {
      const path = this.pathOf(sessionId, number);
      makePrivateFolder(this.folder);
      if (mkdirSync(dirname(path), { recursive: true })) {
        await Promise.all([syncFolder(this.folder), syncFolder(dirname(this.folder))]);
      }
      await writeAtomically(path, [content], { draftPath: path + DRAFT, durable: true });
    });
  }

  remove(sessionId: string, number: number): Promise<void> {
    return this.storing('change', async () => {
      await rm(this.pathOf(sessionId, number), { force: true });
      await syncFolder(join(this.folder, sessionId));
    });
  }

  /** Removes a session's folder, unless it still holds a file. */
  async removeIfEmpty(sessionId: string): Promise<void> {
    await rmdir(join(this.folder, sessionId)).catch(() => {});
  }

  erase(sessionId: string): Promise<void> {
    return this.storing('delete', () => rm(join(this.folder, sessionId), { recursive: true, force: true }));
  }

  private pathOf(sessionId: string, number: number): string {
    return join(this.folder, sessionId, `${number}.json`);
  }

  private async setAside(path: string): Promise<void> {
    const aside = `${path}.${Date.now()}.damaged`;
    await rename(path, aside);
    this.warn(`A queued message is damaged, and will not be sent. It is kept in ${aside}`);
  }

  private async storing<Result>(verb: string, work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof RpcError) throw error;
      throw new RpcError('STORAGE_FAILED', `Cannot ${verb} the queue: ${(error as Error).message}`, { cause: error });
    }
  }
}

function decodePrompt(content: Buffer, path: string): QueuedPrompt | undefined {
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder().decode(content));
  } catch {
    return undefined;
  }
  const version = header.safeParse(value).data?.version;
  if (version === undefined) return undefined;
  if (version <= VERSION) return queuedPrompt.safeParse(value).data;
  const versions = `has format ${version}, and this Underpin reads up to ${VERSION}`;
  throw new RpcError('NEWER_FORMAT', `${path} ${versions}. Use a newer Underpin`);
}
