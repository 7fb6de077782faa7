import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import tty from 'node:tty';
import spawn from 'cross-spawn';
import { outerRecording } from '../recorder/hooks/nesting';
import { type Recorder, startRecorder } from '../recorder/recorder';
import {
  CLAUDE_CODE_ADVICE,
  gapsIn,
  isClaudeCode,
  mismatchedReplay,
  proxyNotes,
  replayNote,
  whyNothingWasRecorded,
} from '../wording/recording';
import { Failure, messageOf } from './failure';
import { print, STDERR } from './output';
import { type JudgingOptions, prepareJudging } from './recorded-run';
import { existing } from './session';
import { styleOf } from './style';
import { notice } from './terminal';

export interface RecordOptions extends JudgingOptions {
  offline?: boolean;
  upstream?: string;
  port?: number;
  lines?: boolean;
}

const FORWARDED = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;
const STOPPING = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Runs a program under the recorder, then reports on its calls. With no program, runs the proxy until it is stopped.
 * Returns the program's exit code, or 1 if only a gate failed.
 */
export async function record(program: string | undefined, args: string[], options: RecordOptions): Promise<number> {
  const outer = outerRecording();
  const { upstream = outer?.upstream, port, lines } = options;
  if (program === undefined && port === undefined)
    throw new Failure('give a command to run after --, or give --port to run the proxy alone');
  const command = program === undefined ? undefined : [program, ...args];
  const workspace = existing(options.workspace ?? '.', 'folder');
  const replay = options.replay ?? (options.offline ? [] : undefined);
  if (outer?.replaying && !replay && command) {
    say('note', 'This command runs inside a replay, which answers and records its model calls.');
    return run(command, {});
  }

  const judge = await prepareJudging({ ...options, workspace }, command);
  const recorder = await startRecorder({
    folder: workspace,
    env: process.env,
    command,
    upstream,
    port,
    replay,
    lines,
  }).catch((error) => {
    throw new Failure(messageOf(error).replace(/^(?!cannot )/, 'cannot record: '));
  });
  outer?.handOver(recorder.logPath);
  if (replay) say('note', replayNote(replay.length > 0));
  for (const note of proxyNotes(recorder.routes, { alone: !command, named: upstream !== undefined })) say('note', note);
  if (isClaudeCode(command) && recorder.routes.length > 0) say('note', CLAUDE_CODE_ADVICE);
  const running = recorder.command ? run(recorder.command, recorder.env) : runProxyAlone(recorder);
  const status = await running.finally(() => recorder.close());

  const { counts, observations } = recorder;
  for (const gap of gapsIn(recorder)) say('warning', gap);
  const lostCalls = (counts.lost?.calls ?? 0) + observations.failures.size + observations.refused.size;
  const hasLeaked = observations.escaped.size > 0;
  const logs = [recorder.logPath, ...observations.nestedLogs].filter((log) => fs.existsSync(log));
  if (logs.length === 0 || (counts.recorded === 0 && observations.nestedLogs.length === 0)) {
    const reason = whyNothingWasRecorded(recorder, { command, status });
    if (reason) say('warning', reason);
    return status || Number(judge.gated);
  }
  if (replay?.length && counts.matched === 0 && counts.standIns > 0)
    throw new Failure(mismatchedReplay(replay, counts.standIns));
  print('', STDERR);
  const verdict = await judge.finish(logs, { lostCalls }).catch((error) => {
    say('warning', `There is no report: ${messageOf(error)}`);
    return Number(judge.gated);
  });
  return status || verdict || Number(hasLeaked);
}

function say(label: 'note' | 'warning', text: string): void {
  print(notice(label, text, styleOf(STDERR), label === 'note' ? 'dim' : 'yellow').join('\n'), STDERR);
}

async function runProxyAlone({ routes }: Recorder): Promise<number> {
  if (routes.length === 0)
    throw new Failure('the proxy has no upstream. Give --upstream URL, or set a variable such as OPENAI_BASE_URL');
  say('note', 'The proxy is recording. Press Ctrl+C to stop it and see the report.');
  const stopped = new AbortController();
  await Promise.race(STOPPING.map((name) => once(process, name, { signal: stopped.signal })));
  stopped.abort();
  return 0;
}

/** Resolves to the exit code that a shell would give. */
async function run([program = '', ...args]: string[], variables: Record<string, string>): Promise<number> {
  const child = spawn(program, args, { stdio: 'inherit', env: { ...process.env, ...variables } });
  const inTerminal = [0, 1, 2].some((descriptor) => tty.isatty(descriptor));
  const forward = (signal: NodeJS.Signals) => {
    // A terminal sends these to the program as well, and many programs take a second Ctrl+C for "stop at once".
    if (!inTerminal || (signal !== 'SIGINT' && signal !== 'SIGQUIT')) child.kill(signal);
  };
  for (const signal of FORWARDED) process.on(signal, forward);
  return new Promise<number>((resolve, reject) => {
    child.on('exit', (code, signal) => resolve(signal ? 128 + os.constants.signals[signal] : (code ?? 0)));
    child.on('error', (error: NodeJS.ErrnoException) =>
      reject(new Failure(`cannot run ${program}: ${error.code === 'ENOENT' ? 'no such program' : error.message}`)),
    );
  }).finally(() => {
    for (const signal of FORWARDED) process.off(signal, forward);
  });
}
