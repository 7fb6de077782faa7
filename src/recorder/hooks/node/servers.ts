import net from 'node:net';
import type { Hook } from './hook';

/** Tells the recorder on which ports the program listens, so that it knows a gateway inside the run. */
export function watchServers(hook: Hook): void {
  hook.before(net.Server.prototype, 'listen', function () {
    this.prependOnceListener('listening', () =>
      hook.safely(() => {
        const port = (this.address() as net.AddressInfo | null)?.port;
        if (port) hook.channel.tell({ type: 'listening', port });
      }),
    );
  });
}
