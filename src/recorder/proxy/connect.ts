/** How the proxy reaches its upstream: directly, or as `HTTPS_PROXY` says, trusting what the program would trust. */

import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import tls from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import type { Environment } from '../upstreams';
import { MAX_HEAD_BYTES, type RawHeader } from './heads';

export type Send = (method: string | undefined, path: string, headers: RawHeader[]) => http.ClientRequest;

const certificateVariables = ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'NODE_EXTRA_CA_CERTS'];
const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * Each call gets a new connection. A kept one may be closed by the upstream just as a call is sent on it, and the proxy
 * could not know whether sending that call again would bill it twice.
 */
export async function connectTo(upstream: URL, env: Environment): Promise<Send> {
  const isSecure = upstream.protocol === 'https:';
  const via = isSecure || !loopback.test(upstream.hostname) ? proxyFor(upstream) : undefined;
  const agent = via && (isSecure ? new (await import('https-proxy-agent')).HttpsProxyAgent(via) : undefined);
  // Plain HTTP is not tunnelled. It is sent to the outer proxy with its whole address.
  const plainVia = isSecure ? undefined : via;
  const server = new URL((plainVia ?? upstream).origin);
  const client = server.protocol === 'https:' ? https : http;
  const options = {
    agent: agent ?? new client.Agent(),
    secureContext: client === https ? trustedBy(env) : undefined,
    maxHeaderSize: MAX_HEAD_BYTES,
    // The program's own client decides what it accepts.
    insecureHTTPParser: true,
  };
  const signIn: RawHeader[] = plainVia?.username
    ? [['Proxy-Authorization', `Basic ${btoa(decodeURIComponent(`${plainVia.username}:${plainVia.password}`))}`]]
    : [];
  return (method, path, headers) =>
    client.request(server, {
      ...options,
      method,
      path: plainVia ? upstream.origin + path : path,
      headers: [['Host', upstream.host], ...signIn, ...headers].flat(),
    });
}

function proxyFor(upstream: URL): URL | undefined {
  const address = getProxyForUrl(upstream.href);
  if (!address) return undefined;
  if (/^https?:/.test(address) && URL.canParse(address)) return new URL(address);
  throw new Error(
    `the proxy that HTTPS_PROXY, HTTP_PROXY or ALL_PROXY names for ${upstream.host} is not an http or https URL`,
  );
}

function trustedBy(env: Environment): tls.SecureContext | undefined {
  const files = certificateVariables.flatMap((name) => env[name] || []).filter((file) => fs.existsSync(file));
  if (files.length === 0) return undefined;
  return tls.createSecureContext({ ca: [...tls.rootCertificates, ...files.map((file) => fs.readFileSync(file))] });
}
