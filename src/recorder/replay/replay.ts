import type { HttpReply, SentRequest } from '../exchange';
import type { Recognised } from '../model-routes';
import type { ReadExchange } from '../record-line';
import type { SocketCall } from '../socket-calls';

/** Answers model calls in place of a provider. */
export interface Replay {
  answer(request: SentRequest, call: Recognised): { reply: HttpReply; exchange?: ReadExchange } | undefined;
  answerOnSocket(call: SocketCall): { messages: string[]; exchange: ReadExchange };
}
