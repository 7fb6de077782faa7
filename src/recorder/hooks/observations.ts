/** What the hooks saw besides the calls in the log. It explains a recording that is empty or incomplete. */
export class Observations {
  /** The processes and worker threads that loaded a hook. */
  processes = 0;
  /** Errors of the hooks themselves. */
  readonly failures = new Set<string>();
  /** By host, why a model call reached no server. */
  readonly unreachable = new Map<string, string>();
  /** The hosts that got a POST on a path that is no model's. */
  readonly otherHosts = new Set<string>();
  /** The hosts that got a prompt during a replay, because nothing showed in time that it was a model call. */
  readonly escaped = new Set<string>();
  /** The model hosts to which a program with no hook tried to connect during a replay. */
  readonly refused = new Set<string>();
  /** The logs of recordings inside this one. */
  readonly nestedLogs: string[] = [];
}
