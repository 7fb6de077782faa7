/** Where the diff and the source open, so that neither covers the other or the timeline's tab. */

import * as vscode from 'vscode';

export const TIMELINE_TAB = 'cacheblame.timelineTab';

/** The first column or, if the timeline's tab is there, one in a new row under it. */
export async function diffColumn(): Promise<vscode.ViewColumn> {
  const [first, second] = vscode.window.tabGroups.all;
  if (!showsTimeline(first)) return vscode.ViewColumn.One;
  if (!second) await stackTwoGroups();
  return vscode.ViewColumn.Two;
}

/** The walkthrough opens as a preview, which the first diff would replace. Its kind of tab has no known input. */
export async function keepWalkthrough(): Promise<void> {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  if (tab?.isPreview && tab.input === undefined) await vscode.commands.executeCommand('workbench.action.keepEditor');
}

/** Puts the second group under the first, so that the timeline has the whole width. */
export async function stackTwoGroups(): Promise<void> {
  await vscode.commands.executeCommand('vscode.setEditorLayout', { orientation: 1, groups: [{}, {}] });
}

/** The first column that shows neither a diff nor the timeline. */
export async function sourceColumn(): Promise<vscode.ViewColumn> {
  const isTaken = (group: vscode.TabGroup) =>
    showsTimeline(group) || group.activeTab?.input instanceof vscode.TabInputTextDiff;
  const { all } = vscode.window.tabGroups;
  if (!all.some(isTaken)) return vscode.ViewColumn.Active;
  if (all.length === 1 && showsTimeline(all[0])) return diffColumn();
  return all.find((group) => !isTaken(group))?.viewColumn ?? all.length + 1;
}

function showsTimeline(group: vscode.TabGroup | undefined): boolean {
  const input = group?.activeTab?.input;
  return input instanceof vscode.TabInputWebview && input.viewType.endsWith(TIMELINE_TAB);
}
