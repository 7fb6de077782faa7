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

export function print(text: string, descriptor: 1 | 2 = STDOUT): void {
  write(`${text}\n`, descriptor);
}

/** Writes all of the text, however slow the reader. Returns false once the reader has left, as `head` does. */
export function write(text: string, descriptor: 1 | 2 = STDOUT): boolean {
  const terminal = terminalAt(descriptor);
  if (terminal) {
    terminal.write(text);
    return true;
  }
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += fs.writeSync(descriptor, bytes, written);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EPIPE') return false;
      if (code !== 'EAGAIN') throw new Failure(`cannot write the output: ${messageOf(error)}`);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
  return true;
}

/** JSON that is safe to show in a terminal: `JSON.stringify` leaves C1 and bidirectional controls as they are. */
export function toJson(value: unknown): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, escaped);
}
