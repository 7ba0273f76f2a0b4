// The sandbox of one toolbox. It starts the shell's process with the layout of the moment, and keeps the guards whole
// between commands.
import { closeSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BytePath } from '../../base/os/byte-path.js';
import { isWithin, statOf, throughLinksIfPossible } from '../../base/os/paths.js';
import type { SandboxedProgram, SandboxLayout, SandboxSystem } from '../../base/os/sandbox-layout.js';
import { quoted, UnderpinError } from '../../base/runtime/errors.js';
import { scriptCommand } from '../../base/runtime/own-scripts.js';
import type { RunWatcher } from '../shell/child/child-shell.js';
import type { Variables } from '../shell/child/messages.js';
import { type Launch, type ProcessOptions, ShellProcess } from '../shell/child/shell-process.js';
import { lockPath, openLock, whilePaused } from './gate-locks.js';
import { type GuardedFiles, identityOf, setAside } from './guarded-files.js';
import { type Haltable, haltOn, sandboxes } from './halts.js';
import { cleanedSettings, keyStores, withoutCredentials } from './key-stores.js';
import { checkSandbox, type LayoutOptions, layOut } from './layout.js';
import { isHiddenBy, MAX_NAMED_FILES, notesOn, pathsNamedIn } from './notes.js';
import { PrivateFolders } from './private-folders.js';
import { HostProxy } from './proxy.js';
import { WriteLog } from './write-log.js';

/** How often the guards are checked while something runs in the sandbox. */
const CHECK_MS = 1000;
/** Renaming a file can bring others to light. A job that makes them without end must not hold this process. */
const MAX_ROUNDS = 3;
/** How often a start looks whether the gate is there. */
const START_POLL_MS = 2;
const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY'].flatMap((name) => [name, name.toLowerCase()]);
const OWN_SERVERS = 'localhost,127.0.0.1,::1,0.0.0.0';

export interface SandboxOptions extends LayoutOptions {
  allowedHosts: string[];
  /** Whether a user can be asked to allow more. */
  canAsk: boolean;
}

/** One process in the sandbox, with what was guarded when it started. */
interface Running {
  shell: ShellProcess;
  program: SandboxedProgram;
  files: GuardedFiles;
  identities: Map<string, string>;
  /** Those of the roots and their repositories' folders. An overlay gives a folder a new time of birth, so that cannot serve. */
  inodes: Map<string, number | undefined>;
  /** Whether anything in the sandbox may have run since the last check. */
  wasActive: boolean;
}

export class Sandbox implements RunWatcher, Haltable {
  readonly proxy = new HostProxy();
  readonly #options: SandboxOptions;
  readonly #system: SandboxSystem;
  readonly #folders: PrivateFolders;
  readonly #log: WriteLog;
  readonly #setAside = new Map<string, string | undefined>();
  /** The files that a tool has been allowed to write. */
  readonly #trusted = new Set<string>();
  #layout: SandboxLayout | undefined;
  #running: Running | undefined;
  #checks: Promise<unknown> = Promise.resolve();
  #commands = { inside: 0, outside: 0 };
  #restartNote: string | undefined;

  static async open(options: SandboxOptions): Promise<Sandbox> {
    const sandbox = new Sandbox(options, await checkSandbox(options.roots));
    if (!sandbox.#system.hasOwnLoopback) await sandbox.proxy.listen();
    sandboxes.add(sandbox);
    return sandbox;
  }

  private constructor(options: SandboxOptions, system: SandboxSystem) {
    this.#options = options;
    this.#system = system;
    this.#folders = new PrivateFolders(options.roots[0]);
    this.#log = new WriteLog(join(this.#folders.own, 'writes'));
    this.proxy.allow(options.allowedHosts);
  }

  get roots(): string[] {
    return this.#options.roots;
  }

  /** With a write gate, nothing has to be renamed, and a job need not end for an undo. */
  get isGated(): boolean {
    return this.#log.isGated;
  }

  /**
   * The files in the roots that the sandbox has opened for writing, made, moved or removed, or whose mode it has set, since the
   * last call. A folder that was moved stands for all below it. Undefined without a write gate, or if there are too many.
   */
  takeWrites(): Set<BytePath> | undefined {
    return this.isGated ? this.#log.takeChanged() : undefined;
  }

  hasCommand(): boolean {
    return this.#commands.inside > 0;
  }

  async endJobs(): Promise<boolean> {
    const running = this.#running;
    if (!running || running.shell.cause || !hasJobs(running)) return false;
    this.#restartNote = "The sandbox's jobs were ended, since the user had files restored or applied.";
    await running.shell.kill('was ended, since the user had files restored or applied. Run the command again');
    await this.#check();
    return true;
  }

  get temporaryFolder(): string {
    return this.#folders.temporary;
  }

  /** What a command in the sandbox gets in place of an environment. */
  environmentFrom(env: Variables): Variables {
    const proxy = PROXY_VARIABLES.map((name) => [name, `http://127.0.0.1:${this.proxy.port}`]);
    return withoutCredentials({
      ...env,
      ...this.#folders.variablesFor(env),
      ...Object.fromEntries(proxy),
      MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} ${javaProxy(this.proxy.port)}`.trim(),
      NO_PROXY: OWN_SERVERS,
      no_proxy: OWN_SERVERS,
      // Node's `fetch` uses no proxy without it.
      NODE_USE_ENV_PROXY: '1',
      // npm would look for a newer npm, and the model be told of a blocked host.
      npm_config_update_notifier: 'false',
      // As root, tar would try to give each file its owner in the archive, and fail.
      TAR_OPTIONS: `--no-same-owner ${env.TAR_OPTIONS ?? ''}`,
    });
  }

  /** Starts a shell's process in the sandbox. `setup` has the environment as it is outside. */
  async start(options: ProcessOptions, indexRoot: string): Promise<ShellProcess> {
    await this.#checks;
    // The folders are mounted by their paths, so until then no other sandbox's job may put a link in their place.
    const { running, hasStarted } = await whilePaused(this.roots, async () => {
      const gateCount = this.#log.gateCount;
      const running = await this.#launch(options, indexRoot);
      const hasStarted = Promise.race([running.program.listener, running.shell.ended]);
      const isSettled = hasStarted.then(() => true);
      while (this.#log.gateCount === gateCount && !(await Promise.race([isSettled, sleep(START_POLL_MS)])));
      return { running, hasStarted };
    });
    const listener = await hasStarted;
    if (listener) this.proxy.serve(listener);
    // The gate guards a file that has lost its mount too.
    if (this.isGated) for (const path of this.#layout?.readOnly ?? []) running.identities.delete(path);
    return running.shell;
  }

  async #launch({ setup, ask }: ProcessOptions, indexRoot: string): Promise<Running> {
    const moved = this.roots.find((root) => throughLinksIfPossible(root) !== root);
    if (moved)
      throw new UnderpinError(
        'SANDBOX_UNAVAILABLE',
        `${quoted(moved)} has become a link, which may lead anywhere. Put the folder back.`,
      );
    const { layout, files, rules } = await layOut(this.#options, this.#folders, setup.environment);
    const { port } = this.proxy;
    const lock = openLock();
    // Taken before the start, so that a file which is replaced meanwhile counts as replaced.
    const guards = [...layout.hidden, ...layout.standIns.keys(), ...layout.readOnly, lockPath()];
    const before = new Map(guards.map((path) => [path, identityOf(path)]));
    const inodes = new Map(rules.tops.map((path) => [path, statOf(path)?.ino]));
    let program!: SandboxedProgram;
    const launch: Launch = (argv, env) => {
      // The gate does not get the sandbox's caches, from which a runtime could load code.
      const command = { argv: scriptCommand(new URL('./gate-main.js', import.meta.url)), env: withoutCredentials(env) };
      const gate = { ...command, rules, lock, log: this.#log.descriptor };
      try {
        program = this.#system.start({ argv, env: this.environmentFrom(env), layout, proxyPort: port, gate });
      } finally {
        closeSync(lock);
      }
      return program.child;
    };
    // The index's answers would tell what is in the files that it covers.
    const indexesHidden = keyStores({}).some((path) => isWithin(path, indexRoot));
    const shell = new ShellProcess({
      setup: {
        ...setup,
        environment: this.environmentFrom(setup.environment),
        proxyPort: this.#system.hasOwnLoopback ? port : undefined,
        copies: this.#folders.cargoFiles(setup.cwd, setup.environment),
      },
      // The index lists folders by their paths, so a job that swapped one for a link meanwhile would be told of hidden files.
      ask: async (...question) => (indexesHidden ? undefined : whilePaused(this.roots, () => ask(...question))),
      launch,
    });
    const identities = new Map([...program.fragilePaths, lockPath()].map((path) => [path, before.get(path) ?? '']));
    const running = { shell, program, files, identities, inodes, wasActive: false };
    [this.#layout, this.#running] = [layout, running];
    this.#trusted.clear();
    // A check that fails here fails before the next command too, which reports it.
    const check = () => this.#check().catch(() => {});
    const timer = setInterval(() => {
      if (!running.wasActive) return;
      void check();
      if (!this.isGated) return;
      running.wasActive = this.hasCommand() || hasJobs(running);
      if (this.#log.isLong) whilePaused(this.roots, () => this.#log.shorten()).catch(() => {});
    }, CHECK_MS).unref();
    void shell.ended.then(() => {
      clearInterval(timer);
      return check();
    });
    return running;
  }

  /** Ends a process whose guards are out of date, so that the command gets a new one, and shows it the user's new settings. */
  async beforeRun(): Promise<void> {
    await haltOn(this.roots);
    await this.#check();
    for (const [path, standIn] of this.#layout?.standIns ?? []) {
      const [original, copy] = [statOf(path), statOf(standIn)];
      if (original?.isFile() && copy && original.ctimeMs >= copy.mtimeMs) writeFileSync(standIn, cleanedSettings(path));
    }
  }

  /** Runs a command in the sandbox, and then deals with the files that it made. */
  async watch<T>(run: () => Promise<T>): Promise<T> {
    for (let halt = haltOn(this.roots); halt; halt = haltOn(this.roots)) await halt;
    if (this.#running) this.#running.wasActive = true;
    this.#commands.inside++;
    try {
      return await run();
    } finally {
      this.#commands.inside--;
      if (!this.isGated) await this.#check();
    }
  }

  /** Runs a command that the user has allowed outside. The files that it makes are the user's. */
  async whileOutside<T>(run: () => Promise<T>): Promise<T> {
    await this.#check();
    this.#commands.outside++;
    try {
      return await run();
    } finally {
      await this.#check().finally(() => this.#commands.outside--);
      await this.#showNewFolders();
    }
  }

  /** A command outside may have installed a tool where the running sandbox cannot see it. That is not worth a job's end. */
  async #showNewFolders(): Promise<void> {
    const running = this.#running;
    if (!running || running.shell.cause || this.hasCommand() || hasJobs(running)) return;
    const [folder] = running.program.unseenFolders?.() ?? [];
    if (!folder) return;
    this.#restartNote = `The sandbox started anew to show ${folder}, which was made outside it.`;
    await running.shell.kill('was ended, since the sandbox must start anew. Run the command again');
  }

  /** Notes that a tool may write this file, which is then not taken for a command's work. */
  trust(path: string): void {
    if (this.#running) this.#trusted.add(path);
  }

  /** What to tell the model about a command's output, and about what was stopped since the last call. */
  takeNotes(script: string, output: string, hasFailed: boolean): string[] {
    const { hidden = [], writable = [], readOnly = [], standIns = new Map() } = this.#layout ?? {};
    const isHidden = (path: string) =>
      isHiddenBy(path, hidden, [...writable, ...readOnly]) && (standIns.has(path) || Boolean(statOf(path)));
    const notes = notesOn({
      script,
      output,
      hasFailed,
      blockedHosts: this.proxy.takeBlocked(),
      refused: this.#log.take('refused'),
      separated: this.#log.take('separated'),
      ownerKept: this.#log.take('ownerKept'),
      setAside: new Map([...this.#setAside].slice(0, MAX_NAMED_FILES)),
      hiddenIn: (text) => pathsNamedIn(text, isHidden),
      isWritable: (path) => writable.some((folder) => isWithin(path, folder)),
      canAsk: this.#options.canAsk,
    });
    const more = this.#setAside.size - MAX_NAMED_FILES;
    if (more > 0) notes.unshift(`${more} more new files were renamed to blocked-NAME.off than are named here.`);
    if (this.#restartNote) notes.unshift(this.#restartNote);
    this.#setAside.clear();
    this.#restartNote = undefined;
    return notes;
  }

  /** Call it once the shell has ended. */
  async close(): Promise<void> {
    sandboxes.delete(this);
    await this.#check().catch(() => {});
    this.proxy.close();
    this.#log.close();
    await this.#folders.close();
  }

  #check(): Promise<unknown> {
    const checked = this.#checks.then(() => this.#running && this.#checkNow(this.#running));
    this.#checks = checked.catch(() => {});
    return checked;
  }

  /** Ends a sandbox that has lost a guard. Without a gate, it also renames the new files that the sandbox may have made. */
  async #checkNow(running: Running): Promise<void> {
    const { shell, program, files, identities, inodes } = running;
    const restart = (path: string) => {
      if (shell.cause) return shell.ended;
      this.#restartNote = `The sandbox started anew to guard ${path}, which was made or replaced outside it.`;
      return shell.kill(`was ended, since the sandbox must start anew to guard ${path}. Run the command again`);
    };
    for (const [path, identity] of identities) if (identityOf(path) !== identity) await restart(path);
    for (const [path, inode] of inodes) if (statOf(path)?.ino !== inode) await restart(path);
    if (this.isGated) return;
    // A command may make such a file and remove it again, as tests do.
    if (this.#commands.inside > 0) return;
    const [wasActive, hadEnded] = [running.wasActive, shell.cause !== undefined];
    if (hadEnded) await shell.ended;
    const isActive = !hadEnded && (program.hasOtherProcesses() ?? shell.jobCount > 0);
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const found = await files.findNew();
      const isUsers = (path: string) =>
        !wasActive || this.#commands.outside > 0 || [...this.#trusted].some((trusted) => isWithin(trusted, path));
      for (const path of found) if (!isUsers(path)) this.#setAside.set(path, setAside(path));
      const users = found.find(isUsers);
      if (users) await restart(users);
      if (users || found.length === 0 || found.some((path) => !this.#setAside.get(path))) break;
    }
    running.wasActive = isActive || this.#commands.inside > 0;
    if (hadEnded && this.#running === running) this.#running = undefined;
  }
}

/** Maven reads no variables for a proxy. From 3.9 on it reads Java's properties only if it is told to. */
function javaProxy(port: number): string {
  const properties = ['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`);
  return `${properties.join(' ')} -Daether.connector.http.useSystemProperties=true`;
}

/** A job of builtins alone has no process of its own. */
function hasJobs({ shell, program }: Running): boolean {
  return shell.jobCount > 0 || program.hasOtherProcesses() === true;
}
