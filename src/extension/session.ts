import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { paced } from '../common/paced';
import type { Overview } from '../engine/api';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import { LOG_FOLDER } from './log-paths';
import { configuredLogs, configuredPrices, workspaceRoots } from './settings';

/** Logs that the user chose, in place of the workspace's own. */
export interface PickedLogs {
  sources: string[];
  /** The folder of the sample, whose code is then the one to blame. */
  sampleRoot?: string;
}

/** Which logs are open, and the engine's latest overview of them. */
export class Session extends Disposables {
  private readonly changed = this.emitter();
  readonly onDidChange = this.changed.event;
  private readonly configured = this.emitter();
  /** The folders or the prices are new. */
  readonly onDidConfigure = this.configured.event;

  /** Absent until the engine has answered for the present logs. */
  overview?: Overview;
  /** Why the engine is not running. */
  failure?: string;
  /** Goes up whenever turn ids start again. */
  generation = 0;
  sources: string[] = [];
  /** Paths in the workspace's settings that lie outside it. */
  refused: string[] = [];

  constructor(
    readonly engine: EngineClient,
    private readonly state: vscode.Memento,
  ) {
    super();
    this.own(engine.onDidStart(() => this.sync(true)));
    this.own(engine.onDidChange(this.refresh));
    this.own(
      engine.onDidFail((failure) => {
        this.failure = failure;
        this.changed.fire();
      }),
    );
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(() => this.update()));
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(() => this.update()));
    this.own(
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('cacheblame') && this.update()),
    );
    // The folder is matched too, as a watcher may miss a file that is created along with it.
    const watcher = this.own(
      vscode.workspace.createFileSystemWatcher(`**/{${LOG_FOLDER},${LOG_FOLDER}/*.jsonl}`, false, true, true),
    );
    this.own(
      watcher.onDidCreate((uri) => {
        // The sample must not hide the user's first recording.
        if (this.picked?.sampleRoot && vscode.workspace.getWorkspaceFolder(uri)) void this.pick(undefined);
        else if (!engine.isStarted) this.update();
      }),
    );
  }

  get picked(): PickedLogs | undefined {
    return this.state.get<PickedLogs>('picked');
  }

  get roots(): string[] {
    const sampleRoot = this.picked?.sampleRoot;
    return sampleRoot ? [sampleRoot] : workspaceRoots();
  }

  get isReading(): boolean {
    return this.overview?.logs.some((log) => log.state === 'reading') ?? true;
  }

  /** Shows these logs or, without a pick, the workspace's own. */
  async pick(pick: PickedLogs | undefined): Promise<void> {
    await this.state.update('picked', pick);
    this.update(this.overview?.logs.some((log) => log.state === 'cancelled'));
  }

  /** Brings the engine in line with the settings. It is started only if there is a log to read. */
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
    const own = workspaceRoots().map((root) => path.join(root, LOG_FOLDER, '*.jsonl'));
    const sources = this.picked?.sources ?? [...own, ...named.sources];
    this.refused = this.picked ? [] : named.refused;
    api.configure({ roots: this.roots, prices: configuredPrices() }).catch(report);
    if (readAgain || sources.join('\n') !== this.sources.join('\n')) {
      this.sources = sources;
      this.overview = undefined;
      this.generation++;
      api.open(sources, { follow: true }).then(this.refresh, report);
      this.changed.fire();
    }
    this.configured.fire();
    this.refresh();
  }

  /** An overview replays the log, so it gets at most a fifth of the engine's time. */
  private readonly refresh = paced(
    async () => {
      const generation = this.generation;
      const overview = await this.engine.api.overview().catch(this.engine.report);
      if (!overview || generation !== this.generation) return;
      this.overview = overview;
      this.failure = undefined;
      this.changed.fire();
    },
    (tookMs) => Math.max(100, Math.min(4 * tookMs, 2000)),
  );
}
