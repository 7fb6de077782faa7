import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { visibleLine } from '../common/visible';
import type { Snapshot } from '../webview/protocol';
import { exact } from '../wording/numbers';
import { Disposables } from './disposables';
import type { EngineClient } from './engine-client';
import { recordingsIn } from './log-paths';
import { conversationName, runName } from './names';
import type { OpenLogs } from './open-logs';
import type { Results } from './results';

/** Claude Code and Codex name a session's file by its id. */
const SESSION_FILE = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\.jsonl$/;

/** Gathers all that the timeline's pages show, but for the rows and the selection. */
export class Snapshots extends Disposables {
  private readonly changed = this.emitter();
  readonly onDidChange = this.changed.event;

  private recording?: vscode.Terminal;
  private sessionTitle?: string;
  private conversation?: { key: string; name: string };

  constructor(
    private readonly engine: EngineClient,
    private readonly logs: OpenLogs,
    private readonly results: Results,
  ) {
    super();
    this.own(vscode.window.onDidCloseTerminal((closed) => closed === this.recording && this.recordingIn(undefined)));
    this.own(logs.onDidOpen(() => this.nameSession().catch(engine.report)));
    this.own(
      results.onDidChange(() => {
        this.changed.fire();
        this.nameConversation().catch(engine.report);
      }),
    );
  }

  get generation(): number {
    return this.logs.generation;
  }

  recordingIn(terminal: vscode.Terminal | undefined): void {
    this.recording = terminal;
    this.changed.fire();
  }

  current(): Snapshot {
    const { key, generation, ignored, priceErrors, picked, roots } = this.logs;
    const { overview, filter, run, comparison, hidden, places, failure } = this.results;
    // The folder of recordings may be empty, so the user is not warned about it.
    const expected = roots.map(recordingsIn);
    const unmatched = overview?.logs.filter((log) => log.state === 'empty' && !expected.includes(log.path)) ?? [];
    return {
      key,
      generation,
      overview,
      filter,
      run,
      comparison,
      hidden,
      places,
      names: {
        logs: this.logsName(),
        run: run ? runName(run, overview?.runs ?? []) : t('All runs'),
        conversation: this.conversation?.key === filter.conversation ? this.conversation?.name : undefined,
      },
      failure,
      ignored,
      priceErrors,
      unmatched: unmatched.map((log) => vscode.workspace.asRelativePath(log.path)),
      showing: picked ? (picked.sampleRoot ? 'sample' : 'picked') : 'workspace',
      isRecording: this.recording !== undefined,
      trusted: vscode.workspace.isTrusted,
    };
  }

  private logsName(): string {
    if (this.logs.picked?.sampleRoot) return t('Sample');
    const files = this.results.overview?.logs.filter(({ state }) => state !== 'empty') ?? [];
    const [only] = files;
    if (!only || files.length > 1) return this.sessionTitle ?? t('{0} logs', exact(files.length));
    return this.sessionTitle ?? visibleLine(path.basename(only.path));
  }

  private async nameSession(): Promise<void> {
    this.sessionTitle = undefined;
    const { generation, picked } = this.logs;
    const file = picked?.sources.length === 1 ? picked.sources[0] : undefined;
    if (!file || !SESSION_FILE.test(file)) return;
    const title = await this.engine.api.sessionTitle(file);
    if (generation !== this.logs.generation) return;
    this.sessionTitle = title;
    this.changed.fire();
  }

  private async nameConversation(): Promise<void> {
    const { filter } = this.results;
    if (filter.conversation === undefined || filter.conversation === this.conversation?.key) return;
    const { list } = await this.engine.api.conversations(1, { conversation: filter.conversation });
    const found = list.find(({ key }) => key === filter.conversation);
    if (!found) return;
    this.conversation = { key: found.key, name: conversationName(found) };
    this.changed.fire();
  }
}
