import { config } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Action, PageActions, ProblemAction, Target } from '../webview/protocol';
import { Breaks } from './breaks';
import { keepWalkthrough } from './columns';
import { DiffView } from './diff-view';
import { EngineClient } from './engine-client';
import { Faults } from './faults';
import { LensProvider } from './lenses';
import { LogLines } from './log-lines';
import { pickLog } from './log-picker';
import { McpServers } from './mcp';
import { OpenLogs, type PickedLogs } from './open-logs';
import { ProblemActions } from './problem-actions';
import { Recordings } from './recordings';
import { ReplayCommand } from './replay';
import { Results } from './results';
import { copySample } from './sample';
import { ScopePicker } from './scope-picker';
import { Snapshots } from './snapshots';
import { SourceJump } from './source-jump';
import { SourceSync } from './source-sync';
import { StatusBar } from './status-bar';
import { withoutLinks } from './text';
import { Timelines } from './timelines';
import { ViewState } from './view-state';
import { Warnings } from './warnings';

/** Only registers. The engine's thread starts when there is a log, a source file or a timeline to serve. */
export function activate(context: vscode.ExtensionContext): void {
  config({ contents: vscode.l10n.bundle ?? {} });
  const own = <T extends vscode.Disposable>(item: T): T => {
    context.subscriptions.push(item);
    return item;
  };

  // The state: which logs are open, what the user chose in them, and what the engine says of that.
  const engine = own(new EngineClient(own(vscode.window.createOutputChannel('Cacheblame', { log: true }))));
  const logs = own(new OpenLogs(engine, context.workspaceState));
  const sources = own(new SourceSync(engine, logs));
  const view = own(new ViewState(engine, logs, context.workspaceState));
  const results = own(new Results(engine, logs, view, sources));

  // The views of that state, and what the user can do in them.
  const logLines = own(new LogLines(engine));
  const jump = own(new SourceJump(engine, sources, logLines));
  const diffs = own(new DiffView(engine, logs, results, sources, jump));
  const lenses = own(new LensProvider(engine, results, sources, context.workspaceState));
  const faults = own(new Faults(results));
  const warnings = own(new Warnings(engine, sources, faults));
  const recordings = own(new Recordings(context.workspaceState));
  const replay = own(new ReplayCommand(logs, view, results));
  const breaks = new Breaks(engine, view, results, diffs, jump);
  const scopes = new ScopePicker(engine, view, results);
  const problems = new ProblemActions(engine, logs, results);
  own(new StatusBar(results));
  own(new McpServers(context.extension));

  const show = async (picked: PickedLogs | undefined) => {
    logs.pick(picked, logsIn('cancelled').length > 0);
    await timelines.open();
  };
  const logsIn = (state: string) => results.overview?.logs.filter((log) => log.state === state) ?? [];
  const openSetting = (name: string) => vscode.commands.executeCommand('workbench.action.openSettings', name);
  const actions: Record<Action, () => unknown> = {
    openLog: async () => {
      const picked = await pickLog(engine);
      if (picked) await show({ sources: picked });
    },
    openSample: async () => {
      await keepWalkthrough();
      await show(await copySample(context));
    },
    resetSample: async () => {
      logs.pick(await copySample(context, true), true);
      view.setScope({});
    },
    closeLog: () => show(undefined),
    record: async () => {
      const terminal = await recordings.start();
      if (!terminal) return;
      await show(undefined);
      view.setScope({});
      snapshots.recordingIn(terminal);
      terminal.show();
    },
    replay: () => replay.start(),
    chooseRun: () => scopes.chooseRun(),
    showNewestRun: () => view.setScope({}),
    filter: () => scopes.chooseFilter(),
    clearFilters: () => scopes.clear('conversation', 'model', 'cause'),
    cancel: () => engine.api.cancel(),
    readAgain: () => logs.update(true),
    dropDeleted: () => logs.drop(logsIn('missing').map(({ path }) => path)),
    editLogs: () => openSetting('cacheblame.logs'),
    editProjectFile: () => {
      const file = results.overview?.projectErrors[0]?.file;
      return file && vscode.window.showTextDocument(vscode.Uri.file(file));
    },
    setPrices: () => openSetting('cacheblame.prices'),
  };
  const problemActions: Record<ProblemAction, (id: string) => unknown> = {
    replay: (id) => replay.start(problems.runOf(id)),
    copyFixRequest: (id) => problems.copyFixRequest(id),
    copyFix: (id) => problems.copyFix(id),
    accept: (id) => problems.accept(id),
    unaccept: (id) => problems.unaccept(id),
  };
  const pageActions: PageActions = {
    reveal: explained((target, anyDiff) => breaks.reveal(target, anyDiff)),
    step: explained(async (direction) => {
      const next = await breaks.selectNext(direction);
      if (next) await breaks.reveal(next);
    }),
    prepareDiff: (turn) => diffs.prepare(turn),
    showDiff: explained((target) => diffs.show(target)),
    showSource: explained((target, part) => jump.show(target, part)),
    showBlock: explained((turn, block) => jump.showBlock(turn, block)),
    showLogLine: explained((turn) => logLines.showTurn(turn)),
    showSkipped: explained((index) => logLines.showSkipped(results.overview?.skipped[index])),
    clearFilter: explained((field) => scopes.clear(field)),
    includeTurn: explained((turn) => scopes.include(turn)),
    run: explained((action) => actions[action]()),
    runOnProblem: explained((action, id) => problemActions[action](id)),
  };
  const assets = vscode.Uri.joinPath(context.extensionUri, 'dist');
  const snapshots = own(new Snapshots(engine, logs, results));
  const timelines: Timelines = own(new Timelines({ assets, engine, view, snapshots, actions: pageActions }));

  /** A button on a diff passes that diff's address, and steps from there. A break with no diff shows in the timeline. */
  const step = (direction: 1 | -1) => async (diff?: unknown) => {
    const next = await breaks.selectNext(direction, diff instanceof vscode.Uri ? diffs.targetOf(diff) : undefined);
    if (next && !(await breaks.reveal(next, true))) await timelines.open({ preserveFocus: true });
  };
  const commands: Record<string, (...args: never[]) => unknown> = {
    openTimeline: () => timelines.open(),
    openTimelineTab: () => timelines.openTab(),
    openLog: actions.openLog,
    openFile: (uri: vscode.Uri, all?: vscode.Uri[]) =>
      show({ sources: (all?.length ? all : [uri]).map((file) => file.fsPath) }),
    openSample: actions.openSample,
    closeLog: actions.closeLog,
    record: actions.record,
    replay: actions.replay,
    chooseRun: actions.chooseRun,
    filter: actions.filter,
    previousBreak: step(-1),
    nextBreak: step(1),
    // The rest are the targets of lenses and links.
    showFirstProblem: async () => {
      const problem = results.overview?.problems.find(({ accepted, fixed }) => !accepted && !fixed);
      if (!problem) return timelines.open();
      const target = { turn: problem.example, problem: problem.id };
      view.select(target);
      await breaks.reveal(target);
    },
    selectTurn: (target: Target) => {
      view.select(target);
      return timelines.open();
    },
    showDiff: (target: Target, options?: { whole: boolean }) => {
      view.select(target);
      return diffs.show(target, options);
    },
    showSource: jump.show.bind(jump),
    showLogLine: logLines.showTurn.bind(logLines),
    explainSection: lenses.explain.bind(lenses),
    copyFixRequest: problemActions.copyFixRequest,
  };
  for (const [name, run] of Object.entries(commands)) {
    own(vscode.commands.registerCommand(`cacheblame.${name}`, explained(run)));
  }

  // The view introduces itself once, when there is first something in it.
  own(
    results.onDidChange(() => {
      if (!results.overview?.turns || context.globalState.get('introduced')) return;
      void context.globalState.update('introduced', true);
      void timelines.open({ preserveFocus: true });
    }),
  );

  setTimeout(() => {
    logs.update();
    warnings.check();
  });
}

/** Tells the user why something that they asked for could not be done. */
function explained<Args extends unknown[]>(action: (...args: Args) => unknown) {
  return async (...args: Args): Promise<void> => {
    try {
      await action(...args);
    } catch (error) {
      void vscode.window.showWarningMessage(withoutLinks(error instanceof Error ? error.message : String(error)));
    }
  };
}
