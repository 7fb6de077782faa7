import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { requests } from '../wording/numbers';
import { Disposables } from './disposables';
import type { RecorderApi } from './recorder-thread';
import { startThread, type Thread } from './thread';

/** Terminals whose SDK calls go through a recorder, which lives as long as its terminal. */
export class Recordings extends Disposables {
  private readonly recorders = new Map<vscode.Terminal, Thread<RecorderApi>>();

  constructor() {
    super();
    this.own(vscode.window.onDidCloseTerminal((terminal) => void this.stop(terminal)));
  }

  async start(): Promise<vscode.Terminal | undefined> {
    if (!vscode.workspace.isTrusted) throw new Error(t('Recording needs a trusted workspace.'));
    const folders = vscode.workspace.workspaceFolders ?? [];
    if (folders.length === 0) throw new Error(t('Open your agent’s folder first: the recording is written there.'));
    const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
    if (!folder) return undefined;
    const recorder = startThread<RecorderApi>('recorder.js', {}, (error) => {
      void vscode.window.showErrorMessage(t('The recorder stopped ({0}). Record in a new terminal.', error.message));
    });
    try {
      const terminal = vscode.window.createTerminal({
        name: t('Recording'),
        iconPath: new vscode.ThemeIcon('record'),
        cwd: folder.uri,
        env: await recorder.rpc.start({ folder: folder.uri.fsPath, env: terminalEnvironment(folder) }),
        message: t('Run your agent here. Its model calls are recorded in .cacheblame/ until you close this terminal.'),
        // Beside the timeline, which shares the panel with ordinary terminals.
        location: vscode.TerminalLocation.Editor,
        // A restored terminal would point at a recorder that is gone.
        isTransient: true,
      });
      this.recorders.set(terminal, recorder);
      return terminal;
    } catch (error) {
      recorder.stop();
      throw error;
    }
  }

  private async stop(terminal: vscode.Terminal): Promise<void> {
    const recorder = this.recorders.get(terminal);
    this.recorders.delete(terminal);
    // A recorder that died has been reported already.
    const lost = await recorder?.rpc.close().catch(() => undefined);
    recorder?.stop();
    if (lost?.calls)
      void vscode.window.showWarningMessage(t('The log is missing {0}: {1}', requests(lost.calls), lost.reason ?? ''));
  }

  override dispose(): void {
    for (const terminal of this.recorders.keys()) {
      void this.stop(terminal);
      terminal.dispose();
    }
    super.dispose();
  }
}

/** What a new terminal would have, so that a base URL set for terminals becomes the upstream. */
function terminalEnvironment(folder: vscode.WorkspaceFolder): NodeJS.ProcessEnv {
  const platform = { win32: 'windows', darwin: 'osx' }[process.platform as string] ?? 'linux';
  const added = vscode.workspace.getConfiguration('terminal.integrated.env', folder).get<NodeJS.ProcessEnv>(platform);
  return { ...process.env, ...added };
}
