/** Bad usage or no readable log: the message is shown without a stack, and the exit code is 2. */
export class Failure extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
