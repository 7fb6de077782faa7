/** Puts together the pieces of a call that a hook sends. */

import type { Exchange, HeaderMap, SentRequest } from '../exchange';
import { readWireMessage } from './http1';
import type { End, Open } from './protocol';

export type CallDirection = 'request' | 'response';
export type RequestHead = Omit<SentRequest, 'body' | 'execution'>;
export type CallEnding = Omit<End, 'type' | 'id'>;

export interface CopiedCall {
  add(direction: CallDirection, bytes: Buffer, partial?: boolean): void;
  head(status: number, headers: HeaderMap): void;
  end(how: CallEnding): void;
}

/** More than the longest line that a log may have. The log reports a call that is cut here as unread. */
const MOST_BYTES = 130e6;

export class CopiedExchange implements CopiedCall {
  private readonly chunks: Record<CallDirection, Buffer[]> = { request: [], response: [] };
  private length = 0;
  private reply?: { status: number; headers: HeaderMap };

  constructor(
    private readonly request: RequestHead,
    private readonly format: Open['format'],
    private readonly onEnd: (exchange: Exchange, unsent: boolean) => void,
  ) {}

  add(direction: CallDirection, bytes: Buffer): void {
    this.length += bytes.length;
    if (this.length <= MOST_BYTES) this.chunks[direction].push(bytes);
  }

  head(status: number, headers: HeaderMap): void {
    this.reply = { status, headers };
  }

  requestBody(): Buffer {
    const bytes = Buffer.concat(this.chunks.request);
    return this.format === 'wire' ? (readWireMessage(bytes)?.body ?? Buffer.alloc(0)) : bytes;
  }

  end({ aborted, error, unsent }: CallEnding): void {
    const body = this.requestBody();
    const bytes = Buffer.concat(this.chunks.response);
    const response =
      this.format === 'wire' ? readWireMessage(bytes) : this.reply && { ...this.reply, body: bytes, whole: !aborted };
    const exchange = {
      request: { ...this.request, body },
      response,
      end: Date.now(),
      aborted: response?.whole ? undefined : true,
      error: response ? undefined : error,
    };
    this.onEnd(exchange, Boolean(unsent) || (body.length === 0 && !response));
  }
}
