import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { CallCounts } from '../recorder/call-log';
import { requests } from '../wording/numbers';
import { Disposables } from './disposables';
import type { RecorderApi, RecorderEvents } from './recorder-thread';
import { withoutLinks } from './text';
import { startThread, type Thread } from './thread';

/** These shells cannot run our script, so they get their variables before their profile runs. */
const otherShell = /(^|\/)(pwsh[\w-]*|nu|xonsh|t?csh|elvish)$/;
/** A slow profile takes a few seconds. After this long, the profile has probably swallowed the line that we typed. */
const SHELL_WAIT_MS = 20_000;

/** One terminal whose model calls are recorded, and what the user is told about them. */
export class RecordingTerminal extends Disposables {
  private readonly thread: Thread<RecorderApi>;
  private readonly status = this.own(vscode.window.createStatusBarItem('recording', vscode.StatusBarAlignment.Left));
  private readonly said = new Set<'failed' | 'lost' | 'unread'>();
  private shellTimer?: NodeJS.Timeout;

  constructor(private readonly folder: vscode.WorkspaceFolder) {
    super();
    this.status.name = t('Cacheblame recording');
    const events: RecorderEvents = {
      started: (routes) => {
        clearTimeout(this.shellTimer);
        this.status.text = `$(record) ${t('Recording')}`;
        this.status.show();
        return [
          t('Run your agent here. Its model calls are recorded in .cacheblame/ until you close this terminal.'),
          ...routes.map(({ variable, to }) =>
            t('For programs other than Node and Python, {0} leads to {1} through a proxy.', variable, to),
          ),
        ];
      },
      failed: (reason) => {
        clearTimeout(this.shellTimer);
        void vscode.window.showErrorMessage(withoutLinks(cannotRecord(reason)));
        return [cannotRecord(reason)];
      },
      changed: (counts) => this.showCounts(counts),
    };
    this.thread = startThread<RecorderApi>('recorder.js', events, (error) => {
      this.status.hide();
      void vscode.window.showErrorMessage(t('The recorder stopped ({0}). Record in a new terminal.', error.message));
    });
  }

  async open(): Promise<vscode.Terminal> {
    const options: vscode.TerminalOptions = {
      name: t('Recording'),
      iconPath: new vscode.ThemeIcon('record'),
      cwd: this.folder.uri,
      // Beside the timeline, which shares the panel with ordinary terminals.
      location: vscode.TerminalLocation.Editor,
      // A restored terminal would point at a recorder that is gone.
      isTransient: true,
    };
    const root = this.folder.uri.fsPath;
    if (process.platform === 'win32' || otherShell.test(vscode.env.shell)) {
      const { variables, notes } = await this.thread.rpc
        .start(root, terminalEnvironment(this.folder))
        .catch((error: Error) => {
          throw new Error(cannotRecord(error.message));
        });
      return vscode.window.createTerminal({ ...options, env: variables, message: notes.join('\r\n') });
    }
    const line = await this.thread.rpc.startFromShell(root);
    const terminal = vscode.window.createTerminal(options);
    terminal.sendText(line);
    this.shellTimer = setTimeout(() => {
      const message = t(
        'The recording has not started yet. To start it, run this line in its terminal: {0}',
        line.trim(),
      );
      void vscode.window.showWarningMessage(message);
    }, SHELL_WAIT_MS);
    return terminal;
  }

  private showCounts({ recorded, failed, lastFailure = '', unread, lost }: CallCounts): void {
    const troubles = [
      failed > 0 && t('{0} failed', failed),
      unread.length > 0 && t('{0} not read', unread.length),
      lost && t('{0} not written', lost.calls),
    ].filter(Boolean);
    this.status.text = `$(record) ${t('Recording: {0}', [requests(recorded), ...troubles].join(', '))}`;
    this.status.tooltip = failed > 0 ? t('The last failure was {0}.', lastFailure) : undefined;

    if (lost)
      this.sayOnce('lost', t('The log cannot be written, so model calls are not being recorded: {0}', lost.reason));
    if (unread[0])
      this.sayOnce('unread', t('A model call to {0} is missing from the log: {1}.', unread[0].url, unread[0].reason));
    // An error among calls that work is ordinary, and the SDK retries it.
    if (failed > 0 && failed === recorded)
      this.sayOnce(
        'failed',
        t('Your agent’s model call failed: {0}. A failed call has nothing to show on the timeline.', lastFailure),
      );
  }

  private sayOnce(topic: 'failed' | 'lost' | 'unread', message: string): void {
    if (!this.said.has(topic)) void vscode.window.showWarningMessage(withoutLinks(message));
    this.said.add(topic);
  }

  override dispose(): void {
    clearTimeout(this.shellTimer);
    const stop = () => {
      this.thread.stop();
      super.dispose();
    };
    // A recorder that died has been reported already.
    this.thread.rpc.close().then(stop, stop);
  }
}

const cannotRecord = (reason: string) => t('Cacheblame cannot record in this terminal: {0}', reason);

/** What a new terminal would have before its profile runs, so that a base URL set for terminals becomes the upstream. */
function terminalEnvironment(folder: vscode.WorkspaceFolder): NodeJS.ProcessEnv {
  const platform = { win32: 'windows', darwin: 'osx' }[process.platform as string] ?? 'linux';
  const settings = vscode.workspace.getConfiguration('terminal.integrated.env', folder);
  const env = { ...process.env };
  for (const [name, value] of Object.entries(settings.get<Record<string, unknown>>(platform) ?? {})) {
    if (typeof value !== 'string') delete env[name];
    else
      env[name] = value.replace(/\$\{(?:env:([^}]*)|workspaceFolder)\}/g, (_, variable?: string) =>
        variable === undefined ? folder.uri.fsPath : (process.env[variable] ?? ''),
      );
  }
  return env;
}
