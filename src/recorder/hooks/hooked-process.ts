/** The recorder's side of the conversation with one hook. */

import type { CopiedCall } from './copied-call';
import type { Dispatcher } from './dispatcher';
import { ExecutionReader } from './execution/reader';
import { mayCallModels, usesLoader } from './execution/sdk-scan';
import { headerMap } from './http1';
import type { Observations } from './observations';
import {
  type ChildChanges,
  type Hello,
  type HookMessage,
  type Instruction,
  type Open,
  RUN_VARIABLE,
  type Variables,
  type Welcome,
} from './protocol';
import type { LiveRun, LiveRuns } from './runs';
import type { HookVariables } from './variables';

export interface HookContext {
  /** A real path. */
  workspace: string;
  watchLines: boolean;
  upstream?: string;
  learnEnvironment(env: Variables): void;
  dispatcher: Dispatcher;
  runs: LiveRuns;
  variables: HookVariables;
  observations: Observations;
}

export class HookedProcess {
  private readonly name: string;
  private run: LiveRun;
  private readonly executionReader: ExecutionReader;
  private readonly calls = new Map<number, CopiedCall>();

  constructor(private readonly context: HookContext) {
    this.run = context.runs.main;
    this.name = String(++context.observations.processes);
    this.executionReader = new ExecutionReader(context.workspace, this.name);
  }

  /** Returns the answer if the message is a question. */
  async receive(message: HookMessage, bytes: Buffer): Promise<object | undefined> {
    const { dispatcher, observations } = this.context;
    switch (message.type) {
      case 'hello':
        return this.welcome(message);
      case 'open':
        return this.open(message, bytes);
      case 'spawn':
        return this.changesForChild(message.env, message.argv);
      case 'loading':
        return { watchLines: mayCallModels(message.file, this.context.workspace) };
      case 'listening':
        dispatcher.ownServers.listening(this.name, message.port);
        break;
      case 'evidence':
        this.executionReader.gather(message);
        break;
      case 'request':
      case 'response':
        this.calls.get(message.id)?.add(message.type, bytes, message.partial);
        break;
      case 'head':
        this.calls.get(message.id)?.head(message.status, headerMap(message.headers));
        break;
      case 'end':
        this.calls.get(message.id)?.end(message);
        this.calls.delete(message.id);
        break;
      case 'nested':
        observations.nestedLogs.push(message.logPath);
        break;
      case 'failure':
        observations.failures.add(message.reason);
        break;
    }
    return undefined;
  }

  /** The process has ended, so its calls in flight are logged as far as they got. */
  close(): void {
    for (const call of this.calls.values()) call.end({ aborted: true });
    this.calls.clear();
    this.context.dispatcher.ownServers.exited(this.name);
  }

  private welcome(hello: Hello): Welcome {
    const { workspace, upstream, runs, variables } = this.context;
    this.run = runs.of(hello);
    this.context.learnEnvironment(hello.env);
    // Watching lines slows Node down, so it is kept for the programs that may call a model.
    const watchLines = this.context.watchLines && (hello.entry === undefined || mayCallModels(hello.entry, workspace));
    const env = { ...variables.forHookedProcess(hello.env), [RUN_VARIABLE]: this.run.info.id };
    const own = Object.entries({ ...hello.env, ...env }).filter(([, value]) => value !== null);
    const hasLoader = this.context.watchLines && usesLoader(hello);
    return {
      workspace,
      watchLines,
      hasLoader,
      upstream,
      env,
      inherited: variables.forChild(Object.fromEntries(own)).env,
    };
  }

  private changesForChild(env: Variables, argv: string[] | undefined): ChildChanges {
    const { variables } = this.context;
    if (variables.belongsToAnother(env)) return { env: {} };
    const changes = variables.forChild(env, argv);
    if (env[RUN_VARIABLE] !== this.run.info.id) changes.env[RUN_VARIABLE] = this.run.info.id;
    return changes;
  }

  private async open(open: Open, body: Buffer): Promise<Instruction | undefined> {
    if (open.env) this.context.learnEnvironment(open.env);
    // Every record holds the run's source version. Only a program's first moments can be too early for that.
    await this.run.described;
    const caller = { process: this.name, run: this.run.info, evidence: this.executionReader.evidenceOf(open.id) };
    const { call, ...instruction } = await this.context.dispatcher.dispatch(open, body, caller);
    if (call) this.calls.set(open.id, call);
    return open.repeated ? undefined : { ...instruction, copy: call !== undefined };
  }
}
