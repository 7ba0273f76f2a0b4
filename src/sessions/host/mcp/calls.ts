// Makes an MCP tool's call look like any other to the host.
import { isRecord } from '../../../base/runtime/arguments.js';
import { quoted, UnderpinError } from '../../../base/runtime/errors.js';
import type { ToolResult } from '../../../tools/details.js';
import type { PreparedCall } from '../../../tools/types.js';
import { failure } from '../../protocol/records.js';
import type { Question } from '../permissions/question.js';

export interface McpCall extends PreparedCall {
  /** It is the same whatever the arguments are, since only the server knows what they mean. */
  question: Question;
}

export interface McpTool {
  /** The model's name for it. */
  name: string;
  server: string;
  /** The server's name for it. */
  tool: string;
  /** Tells the server from another of the same name, which a grant must not cover. */
  identity: string;
  run(args: Record<string, unknown>, signal: AbortSignal, onProgress: (line: string) => void): Promise<ToolResult>;
}

export function isMcpCall(prepared: PreparedCall): prepared is McpCall {
  return 'question' in prepared;
}

/** The server checks the arguments itself, so it gets them exactly as the user saw them. */
export function prepareMcpCall({ name, server, tool, identity, run }: McpTool, given: unknown): McpCall {
  const args = given ?? {};
  if (!isRecord(args)) throw new UnderpinError('INVALID_ARGUMENT', `The arguments of ${name} must be an object.`);
  const words = `the tool ${quoted(tool)} of the MCP server ${quoted(server)}`;
  return {
    name,
    args,
    risk: 'execute',
    question: {
      reason: `It calls ${words}, which no sandbox confines.`,
      allowedBy: 'auto',
      grants: [{ key: JSON.stringify(['mcp', server, tool, identity]), words: `${words}, with any arguments` }],
    },
    preview: async () => [],
    async run(options) {
      const signal = options?.signal ?? new AbortController().signal;
      const result = await run(args, signal, (line) => void options?.onOutput?.(line)).catch((error: Error) =>
        failure(signal.aborted ? 'Cancelled. The server may have done some or all of the work.' : error.message),
      );
      return { ...result, details: { server, tool, ...(options?.confine && { outsideSandbox: true }) } };
    },
  };
}
