import path from 'node:path';
import * as vscode from 'vscode';
import { Disposables } from './disposables';
import { workspaceRoots } from './settings';

/** The part of the editor's API that came with version 1.101. The extension also runs in 1.100, without it. */
interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: Record<string, string>,
    version: string,
  ) => { cwd?: vscode.Uri };
}

interface McpRegistry {
  registerMcpServerDefinitionProvider?(
    id: string,
    provider: { onDidChangeMcpServerDefinitions: vscode.Event<void>; provideMcpServerDefinitions(): object[] },
  ): vscode.Disposable;
}

/** Offers `cacheblame mcp` to the editor's coding agent, once for each folder of a trusted workspace. */
export class McpServers extends Disposables {
  constructor(extension: vscode.Extension<unknown>) {
    super();
    const { version } = extension.packageJSON as { version: string };
    const { McpStdioServerDefinition: Definition } = vscode as McpApi;
    const registry = vscode.lm as McpRegistry | undefined;
    if (!Definition || !registry?.registerMcpServerDefinitionProvider) return;
    const changed = this.emitter();
    this.own(vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()));
    this.own(vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()));
    const define = (root: string, _index: number, roots: string[]) => {
      const label = roots.length > 1 ? `Cacheblame (${path.basename(root)})` : 'Cacheblame';
      const args = [path.join(__dirname, 'cli.js'), 'mcp'];
      const server = new Definition(label, process.execPath, args, { ELECTRON_RUN_AS_NODE: '1' }, version);
      server.cwd = vscode.Uri.file(root);
      return server;
    };
    this.own(
      registry.registerMcpServerDefinitionProvider('cacheblame', {
        onDidChangeMcpServerDefinitions: changed.event,
        provideMcpServerDefinitions: () => (vscode.workspace.isTrusted ? workspaceRoots().map(define) : []),
      }),
    );
  }
}
