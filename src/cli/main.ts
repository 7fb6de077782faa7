import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { version } from '../../package.json';
import { visible } from '../common/visible';
import { Failure } from './failure';
import type { ProbeOptions } from './probe';
import type { RecordOptions } from './record';
import type { ReportOptions } from './report';
import type { SectionsOptions } from './sections';

// Each command is imported when it runs, so that none pays for the start-up of another.
const program = new Command('cacheblame')
  .description('git blame for an LLM prompt cache: find the line of code that breaks it, and what that costs.')
  .version(version)
  .showHelpAfterError('Add --help to see the usage.')
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .enablePositionalOptions()
  .exitOverride();

const prices = new Option('--prices <file>', 'JSON of USD per million tokens by model, as in cacheblame.prices');
const GATE = 'Gate (exit 1 when it fails):';
const failOnFault = new Option('--fail-on-fault', 'fail on any miss that is yours to fix').helpGroup(GATE);
const minHitRatio = new Option('--min-hit-ratio <ratio>', 'fail under this hit ratio, such as 80% or 0.8')
  .argParser(parseRatio)
  .helpGroup(GATE);

program
  .command('report')
  .summary('explain the cache misses in a log, and what they cost')
  .description('Explain the cache misses in a log, and what they cost.')
  .argument('[log...]', 'files, folders or globs; - is standard input (default: .cacheblame/*.jsonl)')
  .option('-w, --workspace <dir>', 'find the source line of each problem in this folder')
  .addOption(prices)
  .optionsGroup('Output:')
  .option('--all', 'show every problem, not just the 20 costliest')
  .option('--requests', 'list every request too')
  .addOption(new Option('--json', 'print JSON').conflicts(['markdown', 'sarif']))
  .addOption(new Option('--markdown', 'print Markdown, to paste in a bug report').conflicts('sarif'))
  .option('--sarif', 'print SARIF, for code scanning')
  .addOption(failOnFault)
  .addOption(minHitRatio)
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

program
  .command('record')
  .summary('run a program and log its model calls')
  .description('Run a program, log its calls to Anthropic, OpenAI and Gemini in .cacheblame/, and report on them.')
  .usage('[options] -- <command> [argument...]')
  .argument('<command>')
  .argument('[argument...]')
  .passThroughOptions()
  .option('--upstream <url>', "send every call to this gateway (default: the SDK's base URL)")
  .option('-w, --workspace <dir>', 'the project folder, for the log and for blame (default: the current folder)')
  .addOption(prices)
  .addOption(failOnFault)
  .addOption(minHitRatio)
  .action(async (command: string, args: string[], options: RecordOptions) => {
    process.exitCode = await (await import('./record')).record(command, args, options);
  });

program
  .command('probe')
  .summary('test whether an endpoint or gateway really caches')
  .description('Test whether an endpoint or gateway really caches. States the likely cost, and asks before spending.')
  .requiredOption('-m, --model <name>', 'the model to call')
  .addOption(
    new Option('--api <api>', 'the API to speak (default: by the name of the model)').choices([
      'anthropic',
      'chat',
      'responses',
      'gemini',
    ]),
  )
  .option('--upstream <url>', "the endpoint (default: the SDK's base URL)")
  .option('--expiry [minutes]', 'also wait this long and check that an entry has expired (default: 6)', parseAmount)
  .option('--pause <seconds>', 'the time between requests, for a cache to be written', parseAmount, 2)
  .option('-y, --yes', 'do not ask')
  .addOption(prices)
  .option('--json', 'print JSON')
  .addHelpText('after', '\nThe key is read from ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY.')
  .action(async (options: ProbeOptions) => {
    process.exitCode = await (await import('./probe')).probe(options);
  });

program.addHelpText(
  'after',
  `
Examples:
  cacheblame record -- python agent.py        log a run, then explain it
  cacheblame report --workspace .             explain the logs in .cacheblame
  cacheblame report calls.jsonl --fail-on-fault
  cacheblame sections prompt.py --log calls.jsonl

Exit codes: 0 done, 1 a gate or a probe failed, 2 bad usage or no readable log.`,
);

function parseAmount(text: string): number {
  if (!/^\d{1,4}(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Give a number from 0 up.');
  return Number(text);
}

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
