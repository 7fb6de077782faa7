import { config, t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Source } from '../engine/api';
import type { Action } from '../webview/protocol';
import { Culprits } from './culprits';
import { DiffView } from './diff-view';
import { EngineClient } from './engine-client';
import { Faults } from './faults';
import { Lenses } from './lenses';
import { LogLines } from './log-lines';
import { pickLog } from './log-picker';
import { Recordings } from './recordings';
import { copySample } from './sample';
import { type PickedLogs, Session } from './session';
import { SourceJump } from './source-jump';
import { SourceSync } from './source-sync';
import { StatusBar } from './status-bar';
import { TimelineView } from './timeline-view';
import { Warnings } from './warnings';

/** Only registers. The engine's thread starts when there is a log, a source file or a timeline to serve. */
export function activate(context: vscode.ExtensionContext): void {
  config({ contents: vscode.l10n.bundle ?? {} });
  const own = <T extends vscode.Disposable>(item: T): T => {
    context.subscriptions.push(item);
    return item;
  };

  const engine = own(new EngineClient(own(vscode.window.createOutputChannel('Cacheblame', { log: true }))));
  const session = own(new Session(engine, context.workspaceState));
  const sources = own(new SourceSync(session));
  const culprits = own(new Culprits(session, sources));
  const logLines = own(new LogLines(engine));
  const jump = own(new SourceJump(logLines));
  const diffs = own(new DiffView(session, jump));
  const lenses = own(new Lenses(session, sources));
  const warnings = own(new Warnings(engine, sources, culprits));
  const recordings = own(new Recordings());
  own(new Faults(session, culprits));
  own(new StatusBar(session));

  const show = async (logs: PickedLogs | undefined) => {
    await session.pick(logs);
    await timeline.open();
  };
  const openLog = async () => {
    const picked = await pickLog(engine);
    if (picked) await show({ sources: picked });
  };
  const actions: Record<Action, () => PromiseLike<unknown>> = {
    openLog,
    openSample: async () => show(await copySample(context)),
    closeLog: () => show(undefined),
    record: async () => {
      const terminal = await recordings.start();
      if (!terminal) return;
      await show(undefined);
      terminal.show();
    },
    cancel: () => engine.api.cancel(),
    readAgain: async () => session.update(true),
    setPrices: () => vscode.commands.executeCommand('workbench.action.openSettings', 'cacheblame.prices'),
  };

  const timeline: TimelineView = own(
    new TimelineView(vscode.Uri.joinPath(context.extensionUri, 'dist'), session, culprits, {
      run: explained((action) => actions[action]()),
      prepareDivergence: (turn) => diffs.prepare(turn),
      showDivergence: explained((target) => diffs.show(target)),
      showSource: explained(async ({ turn, problem }) =>
        jump.showOrExplain(await engine.api.blame(turn, problem), turn),
      ),
      showBlock: explained(async (turn, block) => jump.showOrExplain(await engine.api.blameBlock(turn, block), turn)),
      showLogLine: explained((turn) => logLines.showTurn(turn)),
      showSkipped: explained(async (index) => {
        const skipped = session.overview?.skipped[index];
        if (skipped) await logLines.show(skipped);
      }),
    }),
  );

  const commands: Record<string, (...args: never[]) => PromiseLike<unknown>> = {
    openTimeline: () => timeline.open(),
    openLog,
    openFile: (uri: vscode.Uri, all?: vscode.Uri[]) =>
      show({ sources: (all?.length ? all : [uri]).map((file) => file.fsPath) }),
    openSample: actions.openSample,
    closeLog: actions.closeLog,
    record: actions.record,
    previousBreak: () => timeline.tell((page) => page.onStep(-1)),
    nextBreak: () => timeline.tell((page) => page.onStep(1)),
    // The rest are the targets of lenses and links.
    selectTurn: (turn: number) => timeline.tell((page) => page.onSelect(turn)),
    showDivergence: diffs.show.bind(diffs),
    showSource: jump.show.bind(jump),
    chooseSource: (candidates: Source[]) => jump.choose(candidates, t('Places that may have written this, best first')),
    showLogLine: logLines.showTurn.bind(logLines),
    explainSection: lenses.explain.bind(lenses),
  };
  for (const [name, run] of Object.entries(commands)) {
    own(vscode.commands.registerCommand(`cacheblame.${name}`, explained(run)));
  }

  // The view introduces itself once, when there is first something in it.
  own(
    session.onDidChange(() => {
      if (!session.overview?.turns || context.globalState.get('introduced')) return;
      void context.globalState.update('introduced', true);
      void timeline.open({ preserveFocus: true });
    }),
  );

  setTimeout(() => {
    session.update();
    warnings.check();
  });
}

/** Tells the user why something that they asked for could not be done. */
function explained<Args extends unknown[]>(action: (...args: Args) => PromiseLike<unknown>) {
  return async (...args: Args): Promise<void> => {
    try {
      await action(...args);
    } catch (error) {
      // A notification would draw a Markdown link, and an error may quote a file's name.
      const message = (error instanceof Error ? error.message : String(error)).replaceAll('](', '] (');
      void vscode.window.showWarningMessage(message);
    }
  };
}
