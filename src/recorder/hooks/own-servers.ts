/**
 * A run may hold its own gateway, or an agent that serves a model's API. A call to that server and the call that the
 * server then makes are one piece of work. Only the second reaches a provider's cache, so only the second is logged.
 */

import { isLoopback } from '../upstreams';

/** A call in flight to a server of the run. */
export interface FrontCall {
  port: number;
  /** The server has called a model since this call began. A mock or a local model never does. */
  isPassedOn: boolean;
}

export class OwnServers {
  /** By process, the ports on which it listens. */
  private readonly ports = new Map<string, Set<number>>();
  private readonly frontCalls = new Set<FrontCall>();

  listening(process: string, port: number): void {
    this.ports.set(process, (this.ports.get(process) ?? new Set<number>()).add(port));
  }

  exited(process: string): void {
    this.ports.delete(process);
  }

  serves(url: URL): boolean {
    return [...this.ports.keys()].some((process) => this.isServedBy(process, url));
  }

  /** Notes that a process calls a model. Returns nothing unless the call goes to a server of the run. */
  calling(process: string, url: URL): FrontCall | undefined {
    if (!this.isServedBy(process, url))
      for (const call of this.frontCalls) call.isPassedOn ||= this.ports.get(process)?.has(call.port) === true;
    if (!this.serves(url)) return undefined;
    const call = { port: Number(url.port), isPassedOn: false };
    this.frontCalls.add(call);
    return call;
  }

  ended(call: FrontCall | undefined): void {
    if (call) this.frontCalls.delete(call);
  }

  private isServedBy(process: string, url: URL): boolean {
    return isLoopback(url) && this.ports.get(process)?.has(Number(url.port)) === true;
  }
}
