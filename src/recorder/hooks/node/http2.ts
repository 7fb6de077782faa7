/** `http2`, which the AWS SDK uses for Bedrock. */

import http2, { type ClientHttp2Session, type ClientHttp2Stream, type OutgoingHttpHeaders } from 'node:http2';
import { Duplex } from 'node:stream';
import { type Hook, headerList, isWorthAsking, replaceMethod, urlOf } from './hook';
import type { WatchedCall } from './watched-call';
import { copyArrivals, copyWrites } from './streams';
import { UNDICI_SOCKET } from './undici';

export function watchHttp2(hook: Hook): void {
  const { connect } = http2;
  replaceMethod(http2, 'connect', (proceed, args) => {
    const [authority, options] = args as [string | URL, http2.SecureClientSessionOptions | undefined];
    const deferred = hook.replaying && !options?.createConnection;
    const session = deferred ? idleSession(proceed, args) : (proceed(args) as ClientHttp2Session);
    const real = deferred
      ? onDemand(session, () => connect(authority, typeof options === 'object' ? options : {}))
      : undefined;

    replaceMethod(session, 'request', (send, [headers, requestOptions]) => {
      const given = [headers, requestOptions] as Parameters<ClientHttp2Session['request']>;
      const call = hook.safely(() => open(hook, session, authority, headers as OutgoingHttpHeaders | undefined));
      if (call?.divert) {
        const local = connect(`http://127.0.0.1:${call.divert}`).on('error', () => {});
        return local.request(...given).on('close', () => local.close());
      }
      const stream = real ? real().request(...given) : (send(given) as ClientHttp2Stream);
      if (call) hook.safely(() => watchStream(hook, call, stream));
      return stream;
    });
    return session;
  });
}

function open(hook: Hook, session: ClientHttp2Session, authority: string | URL, given?: OutgoingHttpHeaders) {
  const listed = headerList(given);
  const { ':method': method = 'GET', ':path': path = '/' } = Object.fromEntries(listed);
  if (!isWorthAsking(method, path, false) || Reflect.get(session.socket ?? {}, UNDICI_SOCKET)) return undefined;
  const target: Partial<URL> = typeof authority === 'string' ? new URL(authority) : authority;
  const host = target.hostname ? `${target.hostname}:${target.port ?? ''}` : target.host;
  const url = urlOf(`${target.protocol ?? 'https:'}//${host}`, path);
  return hook.open({ method, url, headers: listed.filter(([name]) => !name.startsWith(':')), http2: true });
}

function watchStream(hook: Hook, call: WatchedCall, stream: ClientHttp2Stream): void {
  copyWrites(hook, call, stream);
  // Node reports a response a tick after its first bytes, and ends a stream that was reset as if it were whole.
  let answered = false;
  const end = () => call.end({ aborted: !answered || Boolean(stream.rstCode) });
  copyArrivals(hook, call, stream, () => answered && end());
  hook.before(stream, 'emit', (event: string, subject: unknown) => {
    if (event === 'response') {
      answered = true;
      call.head(Number((subject as OutgoingHttpHeaders)[':status']), headerList(subject as object));
    }
    if (event === 'error') call.fail((subject as Error).cause ?? subject);
    if (event === 'end' || event === 'close') end();
  });
}

/** A session is opened before its first request shows what it is for. So in a replay, it is connected to nothing. */
function idleSession(connect: (args: unknown[]) => unknown, [authority, ...rest]: unknown[]): ClientHttp2Session {
  const nowhere = new Duplex({
    read() {},
    write: (_chunk, _encoding, done) => done(),
    final(done) {
      this.push(null);
      done();
    },
  });
  const listener = rest.find((argument) => typeof argument === 'function');
  return connect([authority, { createConnection: () => nowhere }, listener]) as ClientHttp2Session;
}

/** Connects for the first request that is no model call, and ties that connection's life to the idle session's. */
function onDemand(idle: ClientHttp2Session, connect: () => ClientHttp2Session): () => ClientHttp2Session {
  let real: ClientHttp2Session | undefined;
  for (const name of ['close', 'destroy', 'ref', 'unref'] as const)
    replaceMethod(idle, name, (proceed, args) => {
      if (name !== 'destroy' || !idle.closed) real?.[name]();
      return proceed(args);
    });
  return () => {
    real ??= connect()
      .on('error', (error) => idle.destroy(error))
      .on('close', () => idle.destroy());
    return real;
  };
}
