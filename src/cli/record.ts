import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import tty from 'node:tty';
import { startRecorder } from '../recorder/recorder';
import { requests } from '../wording/numbers';
import { Failure, messageOf } from './failure';
import type { GateOptions } from './gate';
import { print, STDERR } from './output';
import { readPrices } from './prices';
import { report } from './report';
import { existing, type SessionOptions } from './session';
import { styleOf } from './style';
import { notice } from './terminal';

export interface RecordOptions extends SessionOptions, GateOptions {
  upstream?: string;
}

const FORWARDED = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;

/** Runs a program behind the recorder, then reports on its calls. Returns its exit code, or 1 if only a gate failed. */
export async function record(command: string, args: string[], options: RecordOptions): Promise<number> {
  const workspace = existing(options.workspace ?? '.', 'folder');
  // A mistake in the options should not cost a run.
  if (options.prices !== undefined) readPrices(options.prices);
  const recorder = await startRecorder({
    folder: workspace,
    env: process.env,
    command: [command, ...args],
    upstream: options.upstream,
  }).catch((error) => {
    throw new Failure(`cannot record: ${messageOf(error)}`);
  });
  const status = await run(command, args, recorder.env).finally(() => recorder.close());

  const gated = options.failOnFault === true || options.minHitRatio !== undefined;
  const lost = recorder.lost();
  if (lost) warn(`${requests(lost.calls)} could not be logged: ${lost.reason}`);
  if (!fs.statSync(recorder.logPath, { throwIfNoEntry: false })?.isFile()) {
    const variables = 'ANTHROPIC_BASE_URL, OPENAI_BASE_URL or GOOGLE_GEMINI_BASE_URL';
    if (!lost) warn(`No model call was recorded. The program must take its base URL from ${variables}.`);
    return status || Number(gated);
  }
  print('', STDERR);
  const verdict = await report([recorder.logPath], { ...options, workspace, short: true }).catch((error) => {
    warn(`No report: ${messageOf(error)}`);
    return Number(gated);
  });
  return status || verdict || Number(gated && lost !== undefined);
}

function warn(text: string): void {
  print(notice('warning', text, styleOf(STDERR), 'yellow').join('\n'), STDERR);
}

/** Resolves to the exit code that a shell would give. */
function run(command: string, args: string[], variables: Record<string, string>): Promise<number> {
  const child = spawn(command, args, { stdio: 'inherit', env: { ...process.env, ...variables } });
  const inTerminal = [0, 1, 2].some((descriptor) => tty.isatty(descriptor));
  const forward = (signal: NodeJS.Signals) => {
    // A terminal sends these to the program as well, and many programs take a second Ctrl+C for "stop at once".
    if (!inTerminal || (signal !== 'SIGINT' && signal !== 'SIGQUIT')) child.kill(signal);
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  return new Promise<number>((resolve, reject) => {
    child.on('exit', (code, signal) => resolve(signal ? 128 + os.constants.signals[signal] : (code ?? 0)));
    child.on('error', (error: NodeJS.ErrnoException) =>
      reject(new Failure(`cannot run ${command}: ${error.code === 'ENOENT' ? 'no such program' : error.message}`)),
    );
  }).finally(() => {
    for (const signal of FORWARDED) process.off(signal, forward);
  });
}
