import type { Execution } from '../../common/recorded';
import type { Evidence } from './protocol';

export class ExecutionReader {
  constructor(
    readonly workspace: string,
    private readonly process: string,
  ) {}

  read(_evidence: Evidence, earlier?: Execution): Execution {
    return earlier ?? { process: this.process };
  }
}
