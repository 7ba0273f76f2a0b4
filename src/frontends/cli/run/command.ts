// The arguments of `underpin run`. The rest is loaded only when it runs, starting with session.ts.
import { type Command, Option } from 'commander';
import { PERMISSION_MODES } from '../../../sessions/protocol/records.js';
import { addLocationFlags, addModelFlags } from '../sessions/flags.js';
import type { RunFlags } from './session.js';

const MODEL_OPTIONS = ['model', 'baseUrl', 'contextWindow', 'vision', 'thinking'];

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('talk with a coding agent, or with a prompt, run one turn and print its reply')
    .argument('[prompt]', 'what to do; - reads it from standard input')
    .argument('[-]', 'add standard input to the prompt')
    .allowExcessArguments()
    .option('--session <id>', 'continue this session')
    .addOption(new Option('-c, --continue', "continue this folder's latest session").conflicts('session'))
    .option('--isolated', 'work in a copy of the project, until `underpin sessions apply`')
    .option(
      '--image <name>',
      'attach an image, by its path or address; may be repeated',
      (name, earlier: string[] = []) => [...earlier, name],
    )
    .option('--json', "print the turn's events, one to a line, in place of the reply")
    .addOption(new Option('--mode <mode>', "set the session's permission mode (new: ask)").choices(PERMISSION_MODES))
    .addOption(new Option('--root <folder>', "a new session's folder (default: the current one)").conflicts('session'));
  addModelFlags(addLocationFlags(command)).action(
    async (prompt: string | undefined, more: string | undefined, flags: RunFlags) => {
      if (command.args.length > 2 || (more !== undefined && (more !== '-' || prompt === '-'))) {
        command.error('The prompt must be one argument, so put it in quotes. Only a - may follow, for standard input');
      }
      // The variables may well be set for other commands, but a flag was meant for this one.
      if (flags.remote !== undefined && MODEL_OPTIONS.some((name) => command.getOptionValueSource(name) === 'cli')) {
        command.error("With --remote the model is the server's. Give the model's flags to `underpin serve`");
      }
      const { run } = await import('./session.js');
      process.exitCode = await run(prompt, more !== undefined, flags);
    },
  );
}
