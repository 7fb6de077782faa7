import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { cliPath, root, run } from './run';

/** Python gives the command a real terminal of this many columns. */
const IN_TERMINAL = `import fcntl, os, pty, struct, sys, termios
def start():
    fcntl.ioctl(1, termios.TIOCSWINSZ, struct.pack("4H", 24, int(sys.argv[1]), 0, 0))
    os.execv(sys.argv[2], sys.argv[2:])
child, terminal = pty.fork()
if child == 0: start()
try:
    while data := os.read(terminal, 65536): sys.stdout.buffer.write(data)
except OSError: pass`;

test.skipIf(process.platform === 'win32').each([32, 40, 49, 60])(
  'in %d columns, the terminal has to break no line but a path or code to copy',
  async (columns) => {
    const command = [process.execPath, cliPath, 'report', '.cacheblame', '--workspace', '.'];
    const { stdout } = await run('python3', ['-c', IN_TERMINAL, String(columns), ...command], {
      cwd: `${root}/media/sample`,
    });
    const lines = stripVTControlCharacters(stdout).split(/[\r\n]+/);
    expect(lines.join(' ').replace(/ +/g, ' ')).toContain('Clock in the system prompt');
    const isToCopy = (line) => /^ +(?:cacheblame record|\/\/ |tools\.sort)|^ *\S+$/.test(line);
    expect(lines.filter((line) => line.length > columns && !isToCopy(line))).toEqual([]);
  },
);
