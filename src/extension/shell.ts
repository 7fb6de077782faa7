import { visibleLine } from '../common/visible';

/** Writes words so that the user's shell takes them as they are. The words may come from a log. */
export class Shell {
  private readonly kind: 'posix' | 'fish' | 'powershell' | 'cmd';

  /** `program` is the shell's path. */
  constructor(program: string) {
    const name = /([^\\/]*?)(\.exe)?$/i.exec(program)?.[1]?.toLowerCase();
    if (name === 'pwsh' || name === 'powershell') this.kind = 'powershell';
    else this.kind = name === 'cmd' || name === 'fish' ? name : 'posix';
  }

  /** Control characters are spelled out, as a terminal would obey them. */
  quote(words: string[]): string {
    return words.map((word) => (/^[\w+=:./-]+$/.test(word) ? word : this.quoted(visibleLine(word)))).join(' ');
  }

  /** The value of an environment variable, as one word. */
  variable(name: string): string {
    if (this.kind === 'powershell') return `$env:${name}`;
    return this.kind === 'cmd' ? `"%${name}%"` : `"$${name}"`;
  }

  /** The start of a command whose program is named by a variable. */
  call(variable: string): string {
    return this.kind === 'powershell' ? `& ${variable}` : variable;
  }

  private quoted(word: string): string {
    switch (this.kind) {
      case 'posix':
        return `'${word.replaceAll("'", `'\\''`)}'`;
      case 'fish':
        return `'${word.replace(/['\\]/g, '\\$&')}'`;
      case 'powershell':
        return `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`;
      case 'cmd':
        return `"${word.replaceAll('"', '""')}"`;
    }
  }
}
