/** Decides, from its reply, what the log gets for a request that looks like a model call. */

import type { ReplayAnswer } from '../common/recorded';
import { outcomeOf } from '../providers/response';
import type { Exchange } from './exchange';
import type { Recognised } from './model-routes';
import { type LoggedBody, readBody } from './wire/body';

/** An exchange whose bodies have been read. */
export interface ReadExchange extends Exchange {
  requestBody?: LoggedBody;
  responseBody?: LoggedBody;
  replayed?: ReplayAnswer;
}

/** `unread` is why the call was not read. Where half of it was read, there is a record as well. */
export function readExchange(exchange: Exchange, call: Recognised): { record?: ReadExchange; unread?: string } {
  const { response } = exchange;
  const succeeded = response !== undefined && response.status < 300;
  let responseBody: LoggedBody | undefined;
  let unread: string | undefined;
  try {
    responseBody = response && readBody(response);
  } catch (error) {
    unread = `its reply was not read, because ${(error as Error).message}`;
  }
  const requestBody = 'body' in call ? call.body : undefined;
  const record = { ...exchange, requestBody, responseBody, aborted: exchange.aborted && !hasLastEvent(responseBody) };
  const countsTokens = () => outcomeOf(responseBody?.value).usage !== undefined;

  switch (call.kind) {
    case 'certain':
      return { record, unread };
    case 'likely':
      if (!succeeded || countsTokens()) return { record, unread };
      return { unread: unread ?? 'its API is not one that Cacheblame knows' };
    case 'possible':
      return countsTokens() ? { record } : {};
    case 'fetch':
      return succeeded ? { record, unread } : {};
    case 'unread':
      return { record: countsTokens() ? record : undefined, unread: call.reason };
    default:
      return {};
  }
}

/** Many SDKs hang up as soon as they have read a stream's last event. Nothing is missing from such a call. */
function hasLastEvent(body: LoggedBody | undefined): boolean {
  const lastEvent = /data: ?(\[DONE\]|\{"type": ?"(message_stop|response\.completed)".*\})\s*$/;
  return typeof body?.value === 'string' && lastEvent.test(body.value.slice(body.value.lastIndexOf('\ndata:') + 1));
}
