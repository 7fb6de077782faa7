/** What `record` says before the program starts, and about calls that are missing from the log. */

import type { ProxyRoute } from '../recorder/proxies';
import type { Recorder } from '../recorder/recorder';
import { requests } from './numbers';

type RecordingResult = Pick<Recorder, 'counts' | 'observations' | 'routes'>;

const MOST_NAMED = 3;
const HOW_TO_HOOK = 'If a script sets NODE_OPTIONS or PYTHONPATH, make it add to the value that is already there.';

export const isClaudeCode = (command?: string[]) => /(^|[\\/])claude(\.exe|\.cmd)?$/.test(command?.[0] ?? '');
export const CLAUDE_CODE_ADVICE =
  'Claude Code builds other prompts behind a proxy, so read its own transcript instead: cacheblame report ~/.claude/projects';

function someOf(names: Iterable<string>): string {
  const all = [...names];
  const rest = all.length - MOST_NAMED;
  return all.slice(0, MOST_NAMED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function replayNote(hasLog: boolean): string {
  const reply = hasLog ? 'its recorded reply' : 'a short stand-in reply';
  return `Each model call gets ${reply}, so the figures are predicted. The program’s own tools really run.`;
}

export function mismatchedReplay(logs: string[], calls: number): string {
  return `cannot replay ${someOf(logs)}. The program made ${requests(calls)}, and none of them matches a recorded reply there. Record this program first, or use --offline.`;
}

/** Says where each variable now leads. `named` means that the user gave the upstream. */
export function proxyNotes(routes: ProxyRoute[], { alone, named }: { alone: boolean; named: boolean }): string[] {
  if (alone) return routes.map(({ variable, from, to }) => `Set ${variable}=${from}. Its calls go on to ${to}.`);
  if (routes.length === 0) return [];
  const who = named
    ? 'A local proxy records calls'
    : 'For programs other than Node and Python, a local proxy records calls';
  return [`${who} and sends them on: ${routes.map(({ variable, to }) => `${variable} to ${to}`).join(', ')}.`];
}

/** What the log lacks. */
export function gapsIn({ counts: { lost, unread }, observations }: RecordingResult): string[] {
  const { failures, escaped, refused } = observations;
  const unreadByReason = [...new Set(unread.map(({ reason }) => reason))].map((reason) => {
    const urls = unread.filter((call) => call.reason === reason).map(({ url }) => url);
    return `${requests(urls.length)} to ${someOf(new Set(urls))} could not be read: ${reason}.`;
  });
  return [
    ...unreadByReason,
    lost && `${requests(lost.calls)} could not be logged: ${lost.reason}`,
    failures.size > 0 && `Cacheblame’s hook failed, so calls may be missing from the log: ${someOf(failures)}`,
    refused.size > 0 &&
      `A program that has no hook tried to reach ${someOf(refused)}, and the replay refused. ${HOW_TO_HOOK} For a program in another language, give --upstream URL.`,
    escaped.size > 0 &&
      `A model call was really sent to ${someOf(escaped)}. At its start it looked like a tool’s request. Record a real run, and replay that log: its paths are then known.`,
  ].filter((gap) => typeof gap === 'string');
}

/** Gives the reason and the next step. Returns nothing if `gapsIn` has already given the reason. */
export function whyNothingWasRecorded(
  result: RecordingResult,
  run: { command?: string[]; status: number },
): string | undefined {
  const isExplained = result.counts.lost || result.observations.refused.size > 0;
  return isExplained ? undefined : `No model call was recorded. ${reasonOf(result, run)}`;
}

function reasonOf(
  { counts: { unread }, observations, routes }: RecordingResult,
  { command, status }: Parameters<typeof whyNothingWasRecorded>[1],
): string {
  if (unread.length > 0)
    return 'If the provider or a gateway keeps a log of these calls, open that with cacheblame report.';
  if (isClaudeCode(command)) return CLAUDE_CODE_ADVICE;
  const [unreachable] = observations.unreachable;
  if (unreachable)
    return `The program could not connect to ${unreachable[0]} (${unreachable[1]}). Check the address and the network, or run with --offline.`;
  if (!command) return 'No model call reached the proxy. Check that your program uses the base URL above.';
  if (status !== 0)
    return `The program ended with exit code ${status} before a model call was seen. See its output above.`;

  const otherPrograms =
    routes.length > 0
      ? `Any other program must take its base URL from ${someOf(routes.map(({ variable }) => variable))}.`
      : 'For any other program, set its base URL variable, such as OPENAI_BASE_URL, or give --upstream URL.';
  if (observations.processes === 0)
    return `No Node or Python process loaded Cacheblame’s hook. It needs Node 20 or Python 3.10. ${HOW_TO_HOOK} ${otherPrograms}`;
  const seen =
    observations.otherHosts.size > 0
      ? `The program sent requests to ${someOf(observations.otherHosts)}, but none held a prompt.`
      : 'The Node and Python processes that had the hook called no model.';
  return `${seen} ${HOW_TO_HOOK} ${otherPrograms}`;
}
