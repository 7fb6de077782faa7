import readline from 'node:readline';
import { visibleLine } from '../common/visible';
import { type Experiment, planExperiments, tokensOf } from '../recorder/probe/experiments';
import { type ProbeTarget, runProbe } from '../recorder/probe/run';
import { probeApiFor, MAX_OUTPUT, type ProbeApiName, probeApis } from '../recorder/probe/requests';
import { baseUrl } from '../recorder/upstreams';
import { duration, money, requests, tokens } from '../wording/numbers';
import { Failure, messageOf } from './failure';
import { print, STDERR, STDOUT, toJson } from './output';
import { type ExperimentResult, judgeExperiments, verdict } from './probe-verdict';
import { shortPath, withEngine } from './session';
import { styleOf } from './style';
import { wrap } from './text';

export interface ProbeOptions {
  model: string;
  api?: ProbeApiName;
  upstream?: string;
  /** Minutes, or true for the default. */
  expiry?: number | true;
  pause: number;
  yes?: boolean;
  prices?: string;
  json?: boolean;
}

/** Just over the shortest lifetime that a provider has. */
const EXPIRY_MINUTES = 6;

/** Returns 0 if every experiment went as it should, and 1 if not. */
export async function probe(options: ProbeOptions): Promise<number> {
  const target = targetOf(options);
  const experiments = planExperiments(options.expiry === true ? EXPIRY_MINUTES : options.expiry);
  print(await describePlan(target, experiments, options), STDERR);
  if (!options.yes && !(await agrees())) throw new Failure('nothing was sent: answer y, or add --yes');

  const onStart = ({ claim, waitMs }: Experiment) =>
    print(`Testing that ${claim}${waitMs ? `: waiting ${duration(waitMs)}` : ''}…`, STDERR);
  const run = await runProbe(target, experiments, { folder: '.', pauseMs: options.pause * 1000, onStart }).catch(
    (error) => {
      throw new Failure(`cannot record: ${messageOf(error)}`);
    },
  );
  const stopped = run.error === undefined ? undefined : new Failure(`the probe stopped: ${run.error}`);
  if (stopped && run.done.length === 0) throw stopped;

  const report = await withEngine([run.logPath], options, (engine) => engine.report({ requests: true }));
  const results = judgeExperiments(run.done, report);
  const [log, { costUsd }, judged] = [shortPath(run.logPath), report.totals, verdict(results, report)];
  if (options.json) print(toJson({ ...judged, experiments: results, costUsd, log }));
  else print(describeResults(results, stopped ? '' : judged.summary, `Cost: ${money(costUsd)}. Log: ${log}`));
  if (stopped) throw stopped;
  return results.every(({ result }) => result === 'pass') ? 0 : 1;
}

function targetOf({ model, api = probeApiFor(model), upstream }: ProbeOptions): ProbeTarget {
  const { sdk, credentials, keyVariable } = probeApis[api];
  const { env } = process;
  let url: URL;
  try {
    url = baseUrl(sdk, env, upstream);
  } catch (error) {
    throw new Failure(messageOf(error));
  }
  const keyless = Object.keys(credentials(env)).length === 0;
  if (keyless && url.origin === new URL(sdk.standard).origin)
    throw new Failure(`set ${keyVariable} to probe ${url.host}`);
  return { api, model, url, env };
}

async function describePlan(
  { api, model, url }: ProbeTarget,
  experiments: Experiment[],
  options: ProbeOptions,
): Promise<string> {
  const prompts = experiments.flatMap((experiment) => experiment.prompts);
  const input = prompts.reduce((sum, prompt) => sum + tokensOf(prompt), 0);
  const usd = await priceIfAllMiss(model, url, prompts.map(tokensOf), options);
  const cost =
    usd === null
      ? 'The cost is unknown, as this model has no known price.'
      : `It should cost up to about ${money(usd)}.`;
  const plan = `This sends ${requests(prompts.length)}, about ${tokens(input)} tokens in all, to ${model} at ${url.origin} (${api} API). ${cost}`;
  return wrap(visibleLine(plan), styleOf(STDERR).width).join('\n');
}

/** The price of a probe in which every token is written and none is read. */
function priceIfAllMiss(model: string, url: URL, sizes: number[], options: ProbeOptions): Promise<number | null> {
  return withEngine([], options, async (engine) => {
    let total = 0;
    for (const input of sizes.map(Math.round)) {
      const usage = { input, cacheRead: 0, cacheWrite: input, output: MAX_OUTPUT };
      const usd = engine.priceOf({ url: url.origin + url.pathname, model, usage });
      if (usd === null) return null;
      total += usd;
    }
    return total;
  });
}

async function agrees(): Promise<boolean> {
  process.stderr.write('Go ahead? [y/N] ');
  const answers = readline.createInterface({ input: process.stdin });
  const { value } = await answers[Symbol.asyncIterator]().next();
  answers.close();
  if (!process.stdin.isTTY) print('', STDERR);
  return /^y(es)?$/i.test(String(value).trim());
}

function describeResults(results: ExperimentResult[], summary: string, footer: string): string {
  const { paint, width } = styleOf(STDOUT);
  const looks = { pass: 'green', fail: 'red', unknown: 'yellow' } as const;
  const lines = results.flatMap(({ result, claim, detail }) => [
    `  ${paint(result.padEnd(7), looks[result], 'bold')}  ${claim}`,
    `           ${paint(detail, 'dim')}`,
  ]);
  return [
    '',
    ...lines,
    '',
    ...(summary ? wrap(summary, width) : []).map((line) => paint(line, 'bold')),
    visibleLine(footer),
  ].join('\n');
}
