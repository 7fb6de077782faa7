import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Settings } from '../engine/api';
import type { IgnoredLog } from '../webview/protocol';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import { LOG_FOLDER, recordingsIn } from './log-paths';
import { configuredLogs, configuredPrices, workspaceRoots } from './settings';

/** Logs that the user chose, in place of the workspace's own. */
export interface PickedLogs {
  sources: string[];
  /** The folder of the sample, whose code is then the one to blame. */
  sampleRoot?: string;
}

/** Decides which logs are open, and keeps the engine in line with the settings. */
export class OpenLogs extends Disposables {
  private readonly opened = this.emitter<Promise<unknown>>();
  /** Other logs are open, or the same ones are read again. The promise resolves when they have been read. */
  readonly onDidOpen = this.opened.event;
  private readonly configured = this.emitter();
  /** The folders or the settings are new. */
  readonly onDidConfigure = this.configured.event;

  /** Goes up whenever turn ids start again. */
  generation = 0;
  sources: string[] = [];
  /** The entries of `cacheblame.logs` that cannot be used. */
  ignored: IgnoredLog[] = [];
  /** The mistakes in `cacheblame.prices`. */
  priceErrors: string[] = [];
  private prices: Settings['prices'] = {};

  constructor(
    private readonly engine: EngineClient,
    private readonly memento: vscode.Memento,
  ) {
    super();
    this.own(engine.onDidStart(() => this.sync(true)));
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(() => this.update()));
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(() => this.update()));
    this.own(
      vscode.workspace.onDidChangeConfiguration((event) => {
        // Someone who edits this setting wants to see its logs, which a picked log would hide.
        if (event.affectsConfiguration('cacheblame.logs')) this.pick(undefined);
        else if (event.affectsConfiguration('cacheblame')) this.update();
      }),
    );
    // The folder is matched too, as a watcher may miss a file that is created along with it.
    const watcher = this.own(
      vscode.workspace.createFileSystemWatcher(`**/{${LOG_FOLDER},${LOG_FOLDER}/*.jsonl}`, false, true, true),
    );
    this.own(
      watcher.onDidCreate((uri) => {
        // The sample must not hide the user's first recording.
        if (this.picked?.sampleRoot && vscode.workspace.getWorkspaceFolder(uri)) this.pick(undefined);
        else if (!engine.isStarted) this.update();
      }),
    );
  }

  get picked(): PickedLogs | undefined {
    return this.memento.get<PickedLogs>('picked');
  }

  /** Names the open logs, so that a saved view is restored only for the same ones. */
  get key(): string {
    return this.picked?.sources.join('\n') ?? 'workspace';
  }

  get roots(): string[] {
    const sampleRoot = this.picked?.sampleRoot;
    return sampleRoot ? [sampleRoot] : workspaceRoots();
  }

  /** Shows these logs or, without a pick, the workspace's own. */
  pick(picked: PickedLogs | undefined, readAgain = false): void {
    void this.memento.update('picked', picked);
    this.update(readAgain);
  }

  /** Forgets the requests of logs that have been deleted. */
  drop(deleted: string[]): void {
    const sources = this.picked?.sources.filter((source) => !deleted.includes(source));
    this.pick(sources?.length ? { ...this.picked, sources } : undefined, true);
  }

  /** Makes sure that new recordings in this folder are shown. */
  followRecordingsIn(root: string): void {
    const { picked } = this;
    if (picked) this.pick({ ...picked, sources: [...new Set([...picked.sources, recordingsIn(root)])] });
  }

  /** The engine is started only if there is a log to read. */
  update(readAgain = false): void {
    void vscode.commands.executeCommand('setContext', 'cacheblame.picked', this.picked !== undefined);
    if (this.engine.isStarted) this.sync(readAgain);
    else if (this.hasLogs()) this.engine.start();
  }

  private hasLogs(): boolean {
    const hasFolder = (root: string) => fs.existsSync(path.join(root, LOG_FOLDER));
    return this.picked !== undefined || configuredLogs().sources.length > 0 || workspaceRoots().some(hasFolder);
  }

  private sync(readAgain: boolean): void {
    const { api, report } = this.engine;
    const named = configuredLogs();
    const sources = this.picked?.sources ?? [...workspaceRoots().map(recordingsIn), ...named.sources];
    this.ignored = this.picked ? [] : named.ignored;
    this.configure();
    if (readAgain || sources.join('\n') !== this.sources.join('\n')) {
      this.sources = sources;
      this.generation++;
      this.opened.fire(api.open(sources, { follow: true }).catch(report));
    }
    this.configured.fire();
    this.checkPrices().catch(report);
  }

  private configure(): void {
    const { roots, prices, engine } = this;
    engine.api.configure({ roots, prices, trusted: vscode.workspace.isTrusted }).catch(engine.report);
  }

  /** The engine checks them as it checks the command line's. The logs do not wait for that. */
  private async checkPrices(): Promise<void> {
    const setting = configuredPrices();
    const checked = setting === undefined ? { prices: {}, errors: [] } : await this.engine.api.checkPrices(setting);
    const isStale = !isDeepStrictEqual(setting, configuredPrices());
    if (isStale || isDeepStrictEqual(checked, { prices: this.prices, errors: this.priceErrors })) return;
    this.prices = checked.prices;
    this.priceErrors = checked.errors;
    this.configure();
    this.configured.fire();
  }
}
