import http, { type ClientRequest } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { replaceMethod } from './hook';

interface Agent {
  addRequest(request: ClientRequest, options: object): void;
}

type CreateConnection = (options: object, done: (error: unknown, socket?: Socket) => void) => Socket | undefined;

/** Stops each new request before it connects. `hold` gets the request, and a function that lets it connect after all. */
export function holdConnections(hold: (request: ClientRequest, connect: () => void) => void): void {
  /** The request that is being constructed. */
  const newest = {} as { request: ClientRequest };
  const holdNewest = (connect: () => void) => {
    const { request } = newest;
    hold(request, () => {
      try {
        connect();
      } catch (error) {
        request.emit('error', error);
      }
    });
  };

  // A request notes its agent and then asks that agent for a connection, whichever library the agent comes from.
  Object.defineProperty(http.ClientRequest.prototype, 'agent', {
    configurable: true,
    set(this: ClientRequest, agent: Agent | undefined) {
      newest.request = this;
      const addRequest: Agent['addRequest'] = (request, options) => {
        Object.assign(request, { agent });
        holdNewest(() => agent?.addRequest(request, options));
      };
      const get = (target: Agent, name: PropertyKey) =>
        name === 'addRequest' ? addRequest : Reflect.get(target, name);
      const value = agent && new Proxy(agent, { get });
      Object.defineProperty(this, 'agent', { value, enumerable: true, writable: true, configurable: true });
    },
  });

  // ws gives a request its own function to connect with, in place of an agent.
  const withHeldConnection = (argument: unknown) => {
    const options = argument as { agent?: unknown; createConnection?: CreateConnection } | undefined;
    if (!options?.createConnection || options.agent != null) return argument;
    const createConnection: CreateConnection = (given, done) => {
      holdNewest(() => {
        const socket = options.createConnection?.(given, done);
        if (socket) done(null, socket);
      });
      return undefined;
    };
    return { ...options, createConnection };
  };
  for (const module of [http, https])
    for (const name of ['request', 'get'])
      replaceMethod(module, name, (proceed, args) => proceed(args.map(withHeldConnection)));
}
