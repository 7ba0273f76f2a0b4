// The `underpin` command, with all of its subcommands.
import { addAcpCommand } from './acp.js';
import { addAstCommand } from './ast.js';
import { addAgentCommand, addHostCommand, addOrchestratorCommand } from './child-processes.js';
import { addDoctorCommand } from './doctor/command.js';
import { addGrepCommand } from './grep.js';
import { addHighlightCommand } from './highlight.js';
import { addIsoCommand } from './iso/command.js';
import { addFindCommand, addGlobCommand, addTreeCommand } from './listing.js';
import { addMcpCommand } from './mcp.js';
import { addOutlineCommand } from './outline.js';
import { runProgram } from './program.js';
import { addRunCommand } from './run/command.js';
import { addSearchCommand } from './search.js';
import { addServeCommand } from './serve/command.js';
import { addSessionsCommand } from './sessions/command.js';
import { addGrantsCommand } from './sessions/grants-command.js';
import { addTrustCommand } from './sessions/trust.js';
import { addShCommand } from './sh.js';
import { addMapCommand, addSymbolCommand } from './symbols.js';
import { guardStreams } from './terminal.js';
import { addTokensCommand } from './tokens.js';
import { addIndexCommand, addStatusCommand } from './workspace.js';

const COMMANDS = [
  addGrepCommand,
  addSearchCommand,
  addGlobCommand,
  addFindCommand,
  addTreeCommand,
  addIndexCommand,
  addStatusCommand,
  addTokensCommand,
  addHighlightCommand,
  addOutlineCommand,
  addSymbolCommand,
  addMapCommand,
  addAstCommand,
  addIsoCommand,
  addShCommand,
  addMcpCommand,
  addRunCommand,
  addSessionsCommand,
  addServeCommand,
  addGrantsCommand,
  addAcpCommand,
  addTrustCommand,
  addDoctorCommand,
  addAgentCommand,
  addOrchestratorCommand,
  addHostCommand,
];

guardStreams();
void runProgram(COMMANDS);
