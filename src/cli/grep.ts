import { type Command, Option } from 'commander';
import { withCancellation } from '../runtime/cancellation.js';
import { FLAG_GROUPS } from '../search/ripgrep/flags.js';
import { runRipgrep } from '../search/ripgrep/run.js';
import { defaultSettings } from '../search/ripgrep/settings.js';
import { hasInput, outputFile, wantsColor, warn, write } from './terminal.js';

export function addGrepCommand(program: Command): void {
  const settings = defaultSettings();
  const command = program
    .command('grep')
    .description('search files for a pattern, as ripgrep does')
    .argument('[pattern]', 'a regular expression, unless -e or -f gives one')
    .argument('[path...]', 'files and folders; by default standard input, or else the working folder');
  for (const [group, flags] of Object.entries(FLAG_GROUPS)) {
    for (const { spelling, help, apply } of flags) {
      const option = new Option(spelling, help).helpGroup(`${group}:`);
      command.addOption(option).on(`option:${option.name()}`, (value) => apply(settings, value));
    }
  }
  command.action(async () => {
    const surroundings = {
      cwd: '.',
      isTerminal: process.stdout.isTTY === true,
      wantsColor: wantsColor(),
      hasInput: hasInput(),
      outputFile: outputFile(),
      input: () => process.stdin,
      write,
      warn,
    };
    process.exitCode = await withCancellation({}, (cancellation) =>
      runRipgrep(settings, command.args, surroundings, cancellation),
    );
  });
}
