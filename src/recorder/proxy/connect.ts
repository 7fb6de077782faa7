/** How the proxy reaches its upstream: directly, or as `HTTPS_PROXY` says, trusting what the program would trust. */

import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import tls from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import { type Environment, httpUrl, isLoopback } from '../upstreams';
import { MAX_HEAD_BYTES, type RawHeader } from './heads';

export type Send = (method: string | undefined, path: string, headers: RawHeader[]) => http.ClientRequest;

const certificateVariables = ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'NODE_EXTRA_CA_CERTS'];

/**
 * Each call gets a new connection. A kept one may be closed by the upstream just as a call is sent on it, and the proxy
 * could not know whether sending that call again would bill it twice.
 */
export async function connectTo(upstream: URL, env: Environment): Promise<Send> {
  const isSecure = upstream.protocol === 'https:';
  const outerAddress = isSecure || !isLoopback(upstream) ? getProxyForUrl(upstream.href) : '';
  const outer = httpUrl(outerAddress);
  // Only a call fails, as a Node or Python program never uses this proxy and must still be recorded.
  if (outerAddress && !outer)
    return failWith('the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http or https URL');

  // Plain HTTP is not tunnelled. It is sent to the outer proxy with its whole address.
  const [tunnelVia, sendVia] = isSecure ? [outer, undefined] : [undefined, outer];
  const server = new URL((sendVia ?? upstream).origin);
  const client = server.protocol === 'https:' ? https : http;
  const agent = tunnelVia ? new (await import('https-proxy-agent')).HttpsProxyAgent(tunnelVia) : new client.Agent();
  const user = sendVia?.username && decodeURIComponent(`${sendVia.username}:${sendVia.password}`);
  const signIn: RawHeader[] = user ? [['Proxy-Authorization', `Basic ${Buffer.from(user).toString('base64')}`]] : [];
  let trust: tls.ConnectionOptions | undefined;
  return (method, path, headers) =>
    client.request(server, {
      // Reading certificates takes tens of milliseconds, which a program that never uses the proxy should not pay.
      ...(trust ??= client === https ? trustedBy(env) : {}),
      agent,
      method,
      path: sendVia ? upstream.origin + path : path,
      headers: [['Host', upstream.host], ...signIn, ...headers].flat(),
      maxHeaderSize: MAX_HEAD_BYTES,
      // The program's own client decides what it accepts.
      insecureHTTPParser: true,
    });
}

function failWith(reason: string): Send {
  const createConnection = () => {
    throw new Error(reason);
  };
  return (method) => http.request({ method, createConnection });
}

function trustedBy(env: Environment): tls.ConnectionOptions {
  const files = certificateVariables
    .flatMap((name) => env[name] || [])
    .filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
  if (files.length === 0) return {};
  const ca = [...tls.rootCertificates, ...files.map((file) => fs.readFileSync(file))];
  return { secureContext: tls.createSecureContext({ ca }) };
}
