import type { HeaderList } from '../protocol';
import { headerList } from './hook';

/** The object that undici publishes for a request. It calls the methods in `STEPS` as the request goes on. */
export interface UndiciRequest {
  origin: string | URL;
  method: string;
  path: string;
  /** Names and values in one list. Before undici 6, the lines of the head. */
  headers: unknown[] | string;
  upgrade: string | null;
  body: unknown;
  aborted: boolean;
}

/** The method for each step of a request: its name up to undici 7, then its name from undici 8. */
export const STEPS = {
  start: ['onConnect', 'onRequestStart'],
  sent: ['onBodySent'],
  head: ['onHeaders', 'onResponseStart'],
  upgrade: ['onUpgrade', 'onRequestUpgrade'],
  data: ['onData', 'onResponseData'],
  end: ['onComplete', 'onResponseEnd'],
  error: ['onError', 'onResponseError'],
} as const;

export function requestHeaders({ headers, upgrade }: UndiciRequest): HeaderList {
  const listed = typeof headers === 'string' ? headers.split(/(?<=^[^:\r\n]+): |\r\n/m).slice(0, -1) : headers;
  return headerList(upgrade ? [...listed, 'connection', 'upgrade', 'upgrade', upgrade] : listed);
}
