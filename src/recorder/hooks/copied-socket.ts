import type { CallSocket } from '../socket-calls';
import { websocketReader } from '../wire/websocket';
import type { CopiedCall, CallDirection } from './copied-call';
import type { Open } from './protocol';

/** Node's hook sends a WebSocket's frames as they cross the socket. Python's sends the text of its messages. */
export function copySocket(socket: CallSocket, format: Open['format']): CopiedCall {
  const reader = format === 'messages' ? messageReader : websocketReader;
  const readers: Record<CallDirection, ReturnType<typeof messageReader>> = {
    request: reader((text) => void socket.sent(text)),
    response: reader((text) => socket.received(text)),
  };
  let refused = false;
  return {
    add: (direction, bytes, partial) => refused || readers[direction].write(bytes, partial),
    head(status) {
      refused = status !== 101;
    },
    end: () => socket.closed(),
  };
}

function messageReader(onText: (text: string) => void) {
  const parts: Buffer[] = [];
  return {
    write(bytes: Buffer, partial?: boolean): void {
      parts.push(bytes);
      if (!partial) onText(Buffer.concat(parts.splice(0)).toString());
    },
  };
}
