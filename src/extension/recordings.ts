import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { Disposables } from './disposables';
import { RecordingTerminal } from './recording-terminal';

/** Stored while a recording is on. If it is still there when the extension starts, a reload ended that recording. */
const WAS_RECORDING = 'wasRecording';

/** Terminals whose model calls are recorded. A recorder lives as long as its terminal. */
export class Recordings extends Disposables {
  private readonly open = new Map<vscode.Terminal, RecordingTerminal>();

  constructor(private readonly stored: vscode.Memento) {
    super();
    this.own(
      vscode.window.onDidCloseTerminal((terminal) => {
        this.open.get(terminal)?.dispose();
        const byShutdown = terminal.exitStatus?.reason === vscode.TerminalExitReason.Shutdown;
        if (this.open.delete(terminal) && this.open.size === 0 && !byShutdown)
          void stored.update(WAS_RECORDING, undefined);
      }),
    );
    if (stored.get(WAS_RECORDING)) void this.sayThatRecordingEnded();
  }

  async start(): Promise<vscode.Terminal | undefined> {
    if (!vscode.workspace.isTrusted) throw new Error(t('Recording needs a trusted workspace.'));
    const folders = vscode.workspace.workspaceFolders ?? [];
    if (folders.length === 0) throw new Error(t('Open your agent’s folder first: the recording is written there.'));
    const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
    if (!folder) return undefined;
    const recording = new RecordingTerminal(folder);
    try {
      const terminal = await recording.open();
      this.open.set(terminal, recording);
      await this.stored.update(WAS_RECORDING, true);
      return terminal;
    } catch (error) {
      recording.dispose();
      throw error;
    }
  }

  private async sayThatRecordingEnded(): Promise<void> {
    await this.stored.update(WAS_RECORDING, undefined);
    const again = t('Record in New Terminal');
    const message = t(
      'The recording ended when this window or its extensions restarted. New model calls are not recorded.',
    );
    if ((await vscode.window.showWarningMessage(message, again)) === again)
      await vscode.commands.executeCommand('cacheblame.record');
  }

  override dispose(): void {
    super.dispose();
    for (const [terminal, recording] of this.open) {
      recording.dispose();
      terminal.dispose();
    }
  }
}
