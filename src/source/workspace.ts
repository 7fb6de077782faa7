import type { Warning } from './types';

/** The source files of the workspace folders, as the user sees them. */
export class Workspace {
  private readonly buffers = new Map<string, string>();

  constructor(
    readonly roots: string[],
    readonly isLog: (path: string) => boolean,
  ) {}

  /** The unsaved text of a file; `undefined` once it is saved or closed. */
  setBuffer(path: string, text: string | undefined): void {
    if (text === undefined) this.buffers.delete(path);
    else this.buffers.set(path, text);
  }

  /** These files or folders were created, changed or deleted. */
  changed(_paths: string[]): void {}

  async warnings(_path: string): Promise<Warning[]> {
    return [];
  }
}
