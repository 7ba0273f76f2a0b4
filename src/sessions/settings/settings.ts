// The user's settings file, and how a command's flags and variables override it.
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { cacheFolder, configFolder } from '../../base/os/app-folders.js';
import { quoted, UnderpinError } from '../../base/runtime/errors.js';
import { MIN_WINDOW, type ModelFlags } from '../agent/model-choice.js';
import { type McpServers, mcpServers } from '../protocol/mcp.js';
import { PERMISSION_MODES } from '../protocol/records.js';
import { THINKING_LEVELS } from '../protocol/thinking.js';
import { parseConfigFile, readConfigFile } from './json-file.js';
import { namesFolderData } from './launchers.js';
import { mapValues, parseMcpConfig, withVariables } from './mcp-config.js';

const FIELDS = {
  model: z.string().min(1).optional(),
  baseUrl: z.string().min(1).optional(),
  contextWindow: z.int().min(MIN_WINDOW).optional(),
  vision: z.boolean().optional(),
  thinking: z.enum(THINKING_LEVELS).optional(),
  mode: z.enum(PERMISSION_MODES).optional(),
  mcpServers: mcpServers.optional(),
};

// A misspelt setting is refused, since the user would believe that it holds.
const settingsSchema = z.strictObject(FIELDS, {
  error: (issue) =>
    issue.code === 'unrecognized_keys'
      ? `There is no setting ${quoted(issue.keys[0])}. The settings are ${Object.keys(FIELDS).join(', ')}`
      : undefined,
});
export type Settings = z.infer<typeof settingsSchema>;

export function settingsPath(): string {
  return join(configFolder(), 'settings.json');
}

/** Gives `{}` if there is no file. Throws an `UnderpinError` for one that cannot be used. */
export function readSettings(path = settingsPath()): Settings {
  const bytes = readConfigFile(path);
  return bytes ? parseConfigFile(path, bytes, settingsSchema) : {};
}

/**
 * Fills in what the flags leave open. The file's window and vision describe its own model, so they do not hold for
 * another, and its server is not asked for another model that is named as a provider's.
 */
export function modelFlagsWith(settings: Settings, flags: ModelFlags): ModelFlags {
  const model = flags.model || settings.model;
  const isOwnModel = settings.model === undefined || model === settings.model;
  return {
    model,
    baseUrl: flags.baseUrl || (isOwnModel || !model?.includes('/') ? settings.baseUrl : undefined),
    contextWindow: flags.contextWindow || (isOwnModel ? settings.contextWindow?.toString() : undefined),
    vision: flags.vision ?? (isOwnModel ? settings.vision : undefined),
    thinking: flags.thinking || settings.thinking,
  };
}

/** The user's servers: those of the settings, and then of each file. Of two with one name, the later counts. */
export function userServers(settings: Settings, configPaths: string[] = []): McpServers {
  const listed = configPaths.map((given) => {
    const path = resolve(given);
    const bytes = readConfigFile(path);
    if (!bytes) throw new UnderpinError('NOT_FOUND', `There is no file ${quoted(given)}, which --mcp-config names`);
    return parseMcpConfig(path, bytes);
  });
  return withVariables(Object.assign(awayFromProjects(settings.mcpServers), ...listed), process.env);
}

/** A working folder for servers that holds nothing of any project. */
export function serversFolder(): string {
  const folder = join(cacheFolder(), 'mcp-servers');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/**
 * The settings' servers start with every session, so a script that one names is never a project's. Only one that is
 * pointed at the session's folder, or at data in it, gets that folder.
 */
function awayFromProjects(servers: McpServers = {}): McpServers {
  return mapValues(servers, (server) =>
    !server.command || server.cwd || namesFolderData(server) ? server : { ...server, cwd: serversFolder() },
  );
}
