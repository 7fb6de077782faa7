import fs from 'node:fs';
import { Failure, messageOf } from './failure';

export const STDOUT = 1;
export const STDERR = 2;

/** Whether a descriptor may be a terminal. Asking `process.stdout` costs milliseconds, since it sets up a stream. */
function isDevice(descriptor: number): boolean {
  if (process.platform === 'win32') return true;
  const stats = fs.fstatSync(descriptor);
  return stats.isCharacterDevice() && stats.rdev !== fs.statSync('/dev/null').rdev;
}

export function terminalAt(descriptor: 1 | 2): NodeJS.WriteStream | undefined {
  const stream = isDevice(descriptor) ? process[descriptor === STDOUT ? 'stdout' : 'stderr'] : undefined;
  return stream?.isTTY ? stream : undefined;
}

/** Writes all of the text and a newline, however slow the reader. A reader that has left, like `head`, is no error. */
export function print(text: string, descriptor: 1 | 2 = STDOUT): void {
  const terminal = terminalAt(descriptor);
  if (terminal) {
    terminal.write(`${text}\n`);
    return;
  }
  const bytes = Buffer.from(`${text}\n`);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += fs.writeSync(descriptor, bytes, written);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EPIPE') return;
      if (code !== 'EAGAIN') throw new Failure(`cannot write the output: ${messageOf(error)}`);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
