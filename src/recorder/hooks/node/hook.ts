import type { HeaderList, Instruction, Open, Variables } from '../protocol';
import { bytesOf } from './bytes';
import type { Channel } from './channel';
import { WatchedCall, type ExecutionWatcher } from './watched-call';

export type Outgoing = Pick<Open, 'method' | 'url' | 'headers' | 'http2'>;
type Method = (this: never, ...args: never[]) => unknown;

/** Nothing listens on this port, so a call that is diverted to it fails as a refused connection. */
const CLOSED_PORT = 1;

const isReading = (method: string) => /^(GET|HEAD|OPTIONS|CONNECT)$/.test(method);

/** What every transport shares: the way to the recorder, and patching that cannot fail the program. */
export class Hook {
  /** Set in a nested `cacheblame record`, whose own proxy would otherwise be recorded a second time. */
  paused = false;
  watcher?: ExecutionWatcher;
  private lastId = 0;
  private lastEnvironment = '';
  /** By URL, what the recorder said of a model call. On a busy machine, asking again would delay each call. */
  private readonly modelRoutes = new Map<string, Instruction>();

  constructor(
    readonly channel: Channel,
    readonly replaying: boolean,
  ) {}

  /** Asks the recorder what to do with a request. Returns nothing for a request that is to be left alone. */
  open(request: Outgoing, body?: unknown): WatchedCall | undefined {
    if (this.paused) return undefined;
    const id = ++this.lastId;
    const question: Open = { type: 'open', id, ...request, env: this.changedEnvironment() };
    const instruction = this.instructionFor(question, body);
    if (!instruction.copy && !instruction.divert) return undefined;
    const call = new WatchedCall(id, instruction, this.watcher, (work) => this.safely(() => work(this.channel)));
    call.explain();
    return call;
  }

  /** Runs the hook's own code. A failure is reported to the recorder, and never reaches the program. */
  safely<Result>(work: () => Result): Result | undefined {
    try {
      return work();
    } catch (error) {
      this.channel.tell({ type: 'failure', reason: String(error) });
      return undefined;
    }
  }

  /** Shows the arguments of each call of a method to `observe` first. Does nothing if there is no such method. */
  before<Target extends object, Args extends unknown[]>(
    target: Target,
    name: string,
    observe: (this: Target, ...args: Args) => void,
  ): void {
    replaceMethod(target, name, (proceed, args, self) => {
      this.safely(() => observe.apply(self, args as Args));
      return proceed(args);
    });
  }

  private instructionFor(question: Open, body: unknown): Instruction {
    const { method, url } = question;
    if (this.replaying)
      return (
        this.channel.ask<Instruction>(question, bytesOf(body)) ?? (isReading(method) ? {} : { divert: CLOSED_PORT })
      );
    const known = method === 'POST' ? this.modelRoutes.get(url) : undefined;
    if (known) this.channel.tell({ ...question, repeated: true });
    const instruction = known ?? this.channel.ask<Instruction>(question) ?? {};
    if (instruction.explain && method === 'POST') this.modelRoutes.set(url, instruction);
    return instruction;
  }

  private changedEnvironment(): Variables | undefined {
    const env = { ...process.env };
    const text = JSON.stringify(env);
    if (text === this.lastEnvironment) return undefined;
    this.lastEnvironment = text;
    return env;
  }
}

/** Replaces a method, and keeps its name, its length and its properties, such as the one for `util.promisify`. */
export function replaceMethod<Target extends object>(
  target: Target,
  name: string,
  replacement: (proceed: (args: unknown[]) => unknown, args: unknown[], self: Target) => unknown,
): void {
  const original = (target as Record<string, Method | undefined>)[name];
  if (typeof original !== 'function') return;
  const value = new Proxy(original, {
    apply: (method, self, args) => replacement((given) => Reflect.apply(method, self, given), args, self),
  });
  const enumerable = Object.prototype.propertyIsEnumerable.call(target, name);
  Object.defineProperty(target, name, { value, enumerable, writable: true, configurable: true });
}

/** Takes headers as an object, or as a flat list of names and values. */
export function headerList(headers: object | undefined): HeaderList {
  const pairs: unknown[][] = Array.isArray(headers)
    ? headers.flatMap((name, at) => (at % 2 ? [] : [[name, headers[at + 1]]]))
    : Object.entries(headers ?? {});
  return pairs.map(([name, value]) => [String(name), String(value)]);
}

/** A request that only reads is left alone, but for a GET that may fetch a background response. */
export function isWorthAsking(method: string, path: string, upgrade: unknown): boolean {
  return !isReading(method) || Boolean(upgrade) || (method === 'GET' && path.includes('/responses/'));
}

/** A request to a proxy already has the whole URL as its path. */
export function urlOf(origin: string, path: string): string {
  return path.startsWith('/') ? origin + path : path;
}

/** One JSON document has an end, so it is safe to wait for. A stream of documents may have none. */
export const isOneJson = (type: unknown) => /^application\/json\s*(;|$)/i.test(String(type));
