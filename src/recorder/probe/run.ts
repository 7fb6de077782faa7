import { setTimeout } from 'node:timers/promises';
import { asObject, asString, tryParse } from '../../common/json';
import { CallLog } from '../call-log';
import { outerRecording } from '../hooks/nesting';
import { startProxies } from '../proxies';
import type { Environment } from '../upstreams';
import type { Experiment } from './experiments';
import { type ProbeApiName, probeApis } from './requests';

export interface ProbeTarget {
  api: ProbeApiName;
  model: string;
  /** The base URL. */
  url: URL;
  env: Environment;
}

export interface ProbeRun {
  /** An ordinary log, with a line for each prompt, in order. */
  logPath: string;
  /** The experiments that ran to their end. */
  done: Experiment[];
  /** Why the others did not. The first error ends the probe, so that a wrong key or model costs nothing more. */
  error?: string;
}

const TIMEOUT_MS = 120_000;

/** Sends the experiments' prompts through the proxy, which logs them and obeys `HTTPS_PROXY`. */
export async function runProbe(
  target: ProbeTarget,
  experiments: Experiment[],
  { folder, pauseMs, onStart }: { folder: string; pauseMs: number; onStart: (experiment: Experiment) => void },
): Promise<ProbeRun> {
  const { api, model, url, env } = target;
  const { sdk, path, credentials, body } = probeApis[api];
  // A probe's misses are on purpose, and must not fail a gate over the workspace's logs.
  const log = new CallLog({ folder, env, subfolder: 'probes' });
  // In a recording terminal this process has a hook, which would log each call a second time.
  const outer = outerRecording();
  if (!outer?.replaying) outer?.handOver(log.path);
  const proxies = await startProxies({ log, env, upstream: url.origin });
  const endpoint = new URL(proxies.env[sdk.variables[0]] ?? '');
  Object.assign(endpoint, { pathname: url.pathname.replace(/\/$/, '') + path(model), search: url.search });
  const headers = {
    'content-type': 'application/json',
    ...(api === 'anthropic' && { 'anthropic-version': '2023-06-01' }),
    ...(url.username && { authorization: `Basic ${btoa(decodeURIComponent(`${url.username}:${url.password}`))}` }),
    ...credentials(env),
  };

  const run: ProbeRun = { logPath: log.path, done: [] };
  try {
    for (const experiment of experiments) {
      onStart(experiment);
      for (const [at, prompt] of experiment.prompts.entries()) {
        if (at > 0) await setTimeout(experiment.waitMs ?? pauseMs);
        await post(endpoint, headers, body(model, prompt));
        const { lost } = log.counts;
        if (lost) throw new Error(`the log cannot be written: ${lost.reason}`);
      }
      run.done.push(experiment);
    }
  } catch (error) {
    run.error = log.safeError(error instanceof Error ? error.message : String(error), { headers, url }).slice(0, 300);
  }
  await proxies.close();
  log.close();
  return run;
}

async function post(url: URL, headers: Record<string, string>, body: object): Promise<void> {
  // A redirect would take the key somewhere that the user did not agree to.
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
    redirect: 'manual',
    signal,
  });
  const text = await response.text();
  const answer = asObject(tryParse(text));
  if (response.ok && answer && !answer.error) return;
  throw new Error(`HTTP ${response.status}: ${asString(asObject(answer?.error)?.message) ?? text}`);
}
