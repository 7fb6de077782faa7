import { setTimeout } from 'node:timers/promises';
import { asObject, asString, tryParse } from '../common/json';
import type { Experiment } from './experiments';
import { type ProbeApiName, probeApis } from './probe-apis';
import { startRecorder } from './recorder';
import { scrub, secretsInEnvironment } from './secrets';
import type { Environment } from './upstreams';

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

/** Sends the experiments' prompts through a recorder. */
export async function runProbe(
  target: ProbeTarget,
  experiments: Experiment[],
  { folder, pauseMs, onStart }: { folder: string; pauseMs: number; onStart: (experiment: Experiment) => void },
): Promise<ProbeRun> {
  const { api, model, url, env } = target;
  const { sdk, path, credentials, body } = probeApis[api];
  // Its misses are on purpose, and must not fail a gate over the workspace's logs.
  const recorder = await startRecorder({ folder, env, upstream: url.origin, subfolder: 'probes' });
  const endpoint = new URL(recorder.env[sdk.variables[0]] ?? '');
  Object.assign(endpoint, { pathname: url.pathname.replace(/\/$/, '') + path(model), search: url.search });
  const headers = {
    'content-type': 'application/json',
    ...(api === 'anthropic' && { 'anthropic-version': '2023-06-01' }),
    ...(url.username && { authorization: `Basic ${btoa(decodeURIComponent(`${url.username}:${url.password}`))}` }),
    ...credentials(env),
  };

  const run: ProbeRun = { logPath: recorder.logPath, done: [] };
  try {
    for (const experiment of experiments) {
      onStart(experiment);
      for (const [at, prompt] of experiment.prompts.entries()) {
        if (at > 0) await setTimeout(experiment.waitMs ?? pauseMs);
        await post(endpoint, headers, body(model, prompt));
        const lost = recorder.lost();
        if (lost) throw new Error(`the log cannot be written: ${lost.reason}`);
      }
      run.done.push(experiment);
    }
  } catch (error) {
    run.error = scrub(error instanceof Error ? error.message : String(error), secretsInEnvironment(env), 4);
  }
  await recorder.close();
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
  throw new Error(`HTTP ${response.status}: ${(asString(asObject(answer?.error)?.message) ?? text).slice(0, 300)}`);
}
