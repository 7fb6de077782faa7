import { Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { visible } from '../common/visible';
import { probeApis } from '../recorder/probe/requests';
import { collect, parseAmount, parsePort, parseRatio, parseTime } from './arguments';
import type { AcceptOptions } from './accept';
import type { CompareOptions } from './compare';
import { Failure } from './failure';
import type { ProbeOptions } from './probe';
import type { RecordOptions } from './record';
import type { ReportOptions } from './report';
import type { RunsOptions } from './runs';
import type { SectionsOptions } from './sections';
import type { SessionOptions } from './session';

// Each command is imported when it runs, so that none pays for the start-up of another.
const program = new Command('cacheblame')
  .description('git blame for an LLM prompt cache: find the line of code that breaks it, and what that costs.')
  .version(version)
  .showHelpAfterError('Add --help to see the usage.')
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .enablePositionalOptions()
  .exitOverride();

const prices = new Option('--prices <file>', 'JSON of USD per million tokens by model, as in cacheblame.json');
const workspace = (meaning: string) => new Option('-w, --workspace <dir>', meaning);
const LOGS = 'files, folders or globs; - is standard input (default: the recordings in .cacheblame)';

function addQuoting(command: Command): Command {
  return command
    .option('--quote', 'quote text from the log in Markdown, in SARIF, and when CI is set')
    .option('--no-quote', 'mask text from the log in every format');
}

function addGate(command: Command): Command {
  return command
    .optionsGroup('Gate (exit 1 when it fails):')
    .option('--fail-on-fault', 'fail on any fault that is not accepted')
    .option('--baseline <file>', 'fail only on faults that are new or worse since this JSON report or log')
    .option('--max-waste <share>', 'fail when waste is above this share of spend, such as 5%', parseRatio)
    .option('--min-hit-ratio <ratio>', 'fail under this hit ratio, such as 80% or 0.8', parseRatio);
}

const record = program
  .command('record')
  .summary('run a program, log its model calls, and explain the misses')
  .description('Run a program, log its model calls in .cacheblame/, and report on them.')
  .usage('[options] -- <command> [argument...]')
  .argument('[command]')
  .argument('[argument...]')
  .passThroughOptions()
  .addOption(workspace('the project folder, for the log and for blame (default: the current folder)'))
  .addOption(prices)
  .option('--no-lines', 'do not watch which lines run, which slows down Node programs that compute a lot');
addQuoting(record)
  .optionsGroup('Without a model (the figures are predicted; the program’s own tools really run):')
  .option(
    '--replay <log>',
    'answer each model call from this recording: a log, a run’s id, or latest; may be repeated',
    collect,
  )
  .option('--offline', 'answer each model call with a short stand-in reply')
  .optionsGroup('For programs that are not Node or Python:')
  .option('--upstream <url>', 'record through a proxy that sends every call to this endpoint')
  .option('--port <number>', 'the proxy’s port; with no command, run the proxy alone', parsePort);
addGate(record).action(async (command: string | undefined, args: string[], options: RecordOptions) => {
  const replay =
    options.replay &&
    (await import('./recordings')).logsToReplay(options.replay, [command ?? '', ...args], options.workspace);
  process.exitCode = await (await import('./record')).record(command, args, { ...options, replay });
});

const report = program
  .command('report')
  .summary('explain the cache misses in a log, and what they cost')
  .description('Explain the cache misses in a log, and what they cost. In a folder of recordings, show the newest run.')
  .argument('[log...]', LOGS)
  .addOption(workspace('find the source line of each problem in this folder (default: none for a named log)'))
  .addOption(prices)
  .optionsGroup('Which requests:')
  .option('--run <id>', 'a run’s id or its start, latest, previous or all')
  .option('--model <name>', 'a model’s name, or a part of it')
  .option('--conversation <number>', 'a conversation’s number in the report')
  .option('--since <time>', 'such as 2026-12-01, 2026-12-01T09:30, 24h or 7d', (text) => parseTime(text, 'start'))
  .option('--until <time>', 'the same; a date includes that day', (text) => parseTime(text, 'end'))
  .optionsGroup('Output:')
  .option('--all', 'show every problem, not just the 20 costliest')
  .option('--requests', 'list every request too')
  .addOption(new Option('--json', 'print JSON').conflicts(['markdown', 'sarif']))
  .addOption(new Option('--markdown', 'print Markdown, for an issue or a pull request').conflicts('sarif'))
  .option('--sarif', 'print SARIF, for code scanning');
addGate(addQuoting(report)).action(async (logs: string[], options: ReportOptions) => {
  process.exitCode = await (await import('./report')).report(logs, options);
});

const compare = program
  .command('compare')
  .summary('show what changed between two runs')
  .description('Show the hit ratio and cost of two runs, and which problems are fixed, remain or are new.')
  .argument('[before]', 'a run’s id, a log, a folder or a saved JSON report (default: the run before the newest)')
  .argument('[after]', 'a run’s id, a log or a folder (default: the newest run)')
  .addOption(workspace('find the source line of each problem in this folder'))
  .addOption(prices)
  .optionsGroup('Output:')
  .option('--all', 'show every problem, not just the 20 costliest')
  .addOption(new Option('--json', 'print JSON').conflicts('markdown'))
  .option('--markdown', 'print Markdown, for a pull request');
addQuoting(compare).action(async (before: string | undefined, after: string | undefined, options: CompareOptions) =>
  (await import('./compare')).compare([before, after], options),
);

program
  .command('runs')
  .summary('list the recorded runs')
  .description('List the runs in the logs, oldest first.')
  .argument('[log...]', LOGS)
  .addOption(workspace('the project folder (default: the current folder)'))
  .addOption(prices)
  .option('--json', 'print JSON')
  .action(async (logs: string[], options: RunsOptions) => (await import('./runs')).runs(logs, options));

program
  .command('accept')
  .summary('keep a problem, so that it fails no gate')
  .description('Accept a problem in cacheblame.json. It stays in reports with its cost, and fails no gate.')
  .argument('<key>', 'the problem’s key from a report, such as volatile-time-3fa9c1d2')
  .argument('<reason...>', 'why its cost is acceptable')
  .option('-l, --log <log>', 'look for the problem in this log, and not in the recordings; may be repeated', collect)
  .addOption(workspace('the project folder (default: the current folder)'))
  .action(async (key: string, reason: string[], options: AcceptOptions) =>
    (await import('./accept')).accept(key, reason, options),
  );

program
  .command('sections')
  .summary('list a file’s prompt sections, and what an edit costs')
  .description('List the prompt sections of source files, and what an edit to each would invalidate.')
  .argument('<paths...>', 'source, template or prompt files, or folders of them')
  .option('-l, --log <log>', 'measure against this log; may be repeated', collect)
  .addOption(workspace('the project folder (default: the current folder)'))
  .addOption(prices)
  .option('--json', 'print JSON')
  .option('--fail-on-warning', 'exit 1 if a clock, a random id or an unordered collection reaches a prompt')
  .action(async (paths: string[], options: SectionsOptions) => {
    process.exitCode = await (await import('./sections')).sections(paths, options);
  });

program
  .command('mcp')
  .summary('serve the reports to a coding agent')
  .description('Serve the reports to a coding agent over the Model Context Protocol, on standard input and output.')
  .argument('[log...]', 'the logs for questions that name none (default: the recordings in .cacheblame)')
  .addOption(workspace('the project folder (default: the current folder)'))
  .addOption(prices)
  .action(async (logs: string[], options: SessionOptions) => (await import('../mcp/server')).serve(logs, options));

program
  .command('probe')
  .summary('test whether an endpoint or gateway really caches')
  .description('Test whether an endpoint or gateway really caches. States the likely cost, and asks before spending.')
  .requiredOption('-m, --model <name>', 'the model to call')
  .addOption(
    new Option('--api <api>', 'the API to speak (default: by the name of the model)').choices(Object.keys(probeApis)),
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
The loop:
  See what breaks the cache, and where:
    cacheblame record -- python agent.py
  Check a fix, with no model call:
    cacheblame record --replay latest -- python agent.py
  Guard it in CI, with no key:
    cacheblame record --offline --fail-on-fault -- pytest

For logs that you already have:
    cacheblame report calls.jsonl --workspace . --since 7d

Exit codes: 0 done, 1 a gate or a probe failed, 2 bad usage or a bad file.`,
);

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
