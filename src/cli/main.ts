#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { version } from '../../package.json';
import { visible } from '../common/visible';
import { Failure } from './failure';
import type { ReportOptions } from './report';
import type { SectionsOptions } from './sections';

// Each command is imported when it runs, so that none pays for the start-up of another.
const program = new Command('cacheblame')
  .description('git blame for an LLM prompt cache: find the line of code that breaks it, and what that costs.')
  .version(version)
  .showHelpAfterError('Add --help to see the usage.')
  .enablePositionalOptions()
  .exitOverride();

const prices = new Option('--prices <file>', 'JSON of USD per million tokens by model, as in cacheblame.prices');

program
  .command('report')
  .summary('explain the cache misses in a log, and what they cost')
  .description('Explain the cache misses in a log, and what they cost.')
  .argument('[log...]', 'files, folders or globs; - is standard input (default: .cacheblame)')
  .option('-w, --workspace <dir>', 'find the source line of each problem in this folder')
  .addOption(prices)
  .optionsGroup('Output:')
  .option('--all', 'show every problem, not just the 20 costliest')
  .option('--requests', 'list every request too')
  .addOption(new Option('--json', 'print JSON').conflicts(['markdown', 'sarif']))
  .addOption(new Option('--markdown', 'print Markdown, to paste in a bug report').conflicts('sarif'))
  .option('--sarif', 'print SARIF, for code scanning')
  .optionsGroup('Gate (exit 1 when it fails):')
  .option('--fail-on-fault', 'fail on any miss that is yours to fix')
  .option('--min-hit-ratio <ratio>', 'fail under this hit ratio, such as 80% or 0.8', parseRatio)
  .action(async (logs: string[], options: ReportOptions) => {
    process.exitCode = await (await import('./report')).report(logs, options);
  });

program
  .command('sections')
  .summary('list the prompt sections of a source file, and what an edit costs')
  .description('List the prompt sections of a source file, and what an edit to each would invalidate.')
  .argument('<file>', 'a source, template or prompt file')
  .option('-l, --log <log>', 'measure against this log; may be repeated', (log, logs?: string[]) => [
    ...(logs ?? []),
    log,
  ])
  .option('-w, --workspace <dir>', 'the project folder (default: the current folder)')
  .addOption(prices)
  .option('--json', 'print JSON')
  .action(async (file: string, options: SectionsOptions) => (await import('./sections')).sections(file, options));

function parseRatio(text: string): number {
  const [, number, percent] = /^(\d*\.?\d+)(%?)$/.exec(text) ?? [];
  const ratio = Number(number) / (percent ? 100 : 1);
  if (!(ratio <= 1)) throw new InvalidArgumentError('Give a percentage such as 80%, or a fraction such as 0.8.');
  return ratio;
}

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode && 2;
    return;
  }
  // Exit code 1 is kept for gates, so that a crash never passes for a verdict.
  process.exitCode = 2;
  if (error instanceof Failure) console.error(`error: ${visible(error.message)}`);
  else console.error(error);
});
