import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Run } from '../engine/api';
import { diffColumn } from './columns';
import { Disposables } from './disposables';
import { isInside, rootOf } from './log-paths';
import type { OpenLogs } from './open-logs';
import type { Results } from './results';
import { Shell } from './shell';
import { withoutLinks } from './text';
import type { ViewState } from './view-state';

/** The input box shows about this many characters at once. */
const VISIBLE_LENGTH = 60;

/** The logs that hold the replies for a run. For a replay, these are the logs that it replayed. */
export function repliesFor(run: Run, runs: Run[]): string[] {
  if (!run.replayOf) return run.logs;
  const originals = runs.filter(({ id }) => run.replayOf?.includes(id));
  return originals.length > 0 ? originals.flatMap(({ logs }) => logs) : run.logs;
}

/** Runs a recorded program again in a terminal, against its recorded replies. */
export class ReplayCommand extends Disposables {
  private terminal?: vscode.Terminal;

  constructor(
    private readonly logs: OpenLogs,
    private readonly view: ViewState,
    private readonly results: Results,
  ) {
    super();
    this.own(vscode.window.onDidCloseTerminal((closed) => closed === this.terminal && (this.terminal = undefined)));
  }

  /** By default, the shown run or the newest recording. */
  async start(chosen = this.results.run): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error(t('Replay runs your program, so it needs a trusted workspace.'));
    const runs = this.results.overview?.runs ?? [];
    const run = chosen ?? runs.findLast(({ recorded }) => recorded);
    if (!run?.recorded) throw new Error(t('There is no recording to replay. Record your program first.'));
    const replies = repliesFor(run, runs);
    const root = rootOf(replies[0] ?? '', this.logs.roots);
    if (!root) throw new Error(t('Open your program’s folder first.'));
    // A log may come from anywhere, so it cannot choose a folder outside the workspace.
    const named = path.resolve(root, run.folder ?? '');
    const cwd = isInside(root, named) ? named : root;
    const shell = new Shell(vscode.env.shell);
    // The sample runs on the editor's own runtime, as the user may have no Node. It is still shown as `node`.
    const isSample = this.logs.picked?.sampleRoot !== undefined;
    const command = (run.command ?? []).map((word) => (isSample && word === process.execPath ? 'node' : word));
    const typed = await confirm(shell.quote(command), path.relative(path.dirname(root), cwd));
    if (!typed) return;

    await vscode.workspace.saveAll(false);
    this.logs.followRecordingsIn(root);
    this.view.setScope({});
    const replay = run.replayOf?.length === 0 ? ['--offline'] : replies.flatMap((log) => ['--replay', log]);
    const options = [...replay, '--workspace', root].map((word) =>
      path.isAbsolute(word) && isInside(root, word) ? path.relative(cwd, word) || '.' : word,
    );
    const node = shell.variable('CACHEBLAME_NODE');
    const program = isSample ? typed.replace(/^node(?= )/, node) : typed;
    const line = `${shell.call(node)} ${shell.variable('CACHEBLAME_CLI')} record ${shell.quote(options)} -- ${program}`;
    this.terminal?.dispose();
    this.terminal = vscode.window.createTerminal({
      name: t('Replay'),
      iconPath: new vscode.ThemeIcon('debug-restart'),
      cwd,
      env: {
        ELECTRON_RUN_AS_NODE: '1',
        CACHEBLAME_NODE: process.execPath,
        CACHEBLAME_CLI: path.join(__dirname, 'cli.js'),
      },
      // In the panel, the terminal would hide the timeline. Here it covers only the diff of the run before.
      location: { viewColumn: await diffColumn(), preserveFocus: true },
      isTransient: true,
    });
    this.terminal.sendText(line);
  }
}

/** Shows the command before it runs, and lets the user change it. */
function confirm(command: string, folder: string): Thenable<string | undefined> {
  const explanation = t(
    'This command will run in the folder “{0}”. Model calls get the recorded replies, for free. The program’s own tools really run.',
    folder,
  );
  const whole = command.length > VISIBLE_LENGTH ? ` ${t('The whole command is: {0}', command)}` : '';
  return vscode.window.showInputBox({
    title: t('Replay'),
    value: command,
    valueSelection: [command.length, command.length],
    placeHolder: t('The command that starts your program'),
    prompt: withoutLinks(explanation + whole),
    ignoreFocusOut: true,
    validateInput: (text) =>
      text.includes('REDACTED') ? t('A secret was removed from this command. Type it again, or leave it out.') : null,
  });
}
