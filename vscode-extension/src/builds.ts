// Which build leads: the one that the user picked, else the one that is active in CMake Tools.
import * as vscode from "vscode";
import type { CMakeToolsExtensionExports, Project } from "vscode-cmake-tools";

export interface Choice {
  path: string;
  config: string;
}

const CMAKE_TOOLS_API = 1;

export class LeadingBuilds implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly followed = new Map<string, Choice>();
  private readonly watched = new WeakSet<object>();
  private readonly subscriptions: vscode.Disposable[] = [this.changed];

  constructor(
    private readonly state: vscode.Memento,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const follow = () => void this.followCMakeTools().catch((error) => this.log.warn(`CMake Tools: ${error}`));
    this.subscriptions.push(
      vscode.extensions.onDidChange(follow),
      vscode.workspace.onDidChangeWorkspaceFolders(follow),
    );
    follow();
  }

  /** What the server should be told about a folder, beyond the user's settings. */
  settingsFor(folder: vscode.Uri): Record<string, unknown> {
    const follows = vscode.workspace.getConfiguration("culens", folder).get("followCMakeTools");
    const active = follows ? this.followed.get(folder.fsPath) : undefined;
    const choice = this.state.get<Choice>(folder.fsPath) ?? active;
    return choice ? { leadingBuild: choice.path, leadingConfig: choice.config } : {};
  }

  async choose(folder: string, choice: Choice | undefined): Promise<void> {
    await this.state.update(vscode.Uri.file(folder).fsPath, choice);
    this.changed.fire();
  }

  private async followCMakeTools(): Promise<void> {
    const extension = vscode.extensions.getExtension<CMakeToolsExtensionExports>("ms-vscode.cmake-tools");
    if (!extension || !vscode.workspace.isTrusted) {
      return;
    }
    const api = (await extension.activate()).getApi(CMAKE_TOOLS_API);
    this.watch(api, () => api.onActiveProjectChanged(() => void this.followCMakeTools()));
    for (const folder of vscode.workspace.workspaceFolders ?? []) {
      const project = await api.getProject(folder.uri);
      if (project) {
        this.watch(project, () => project.onCodeModelChanged(() => void this.read(folder.uri, project)));
        await this.read(folder.uri, project);
      }
    }
  }

  private watch(source: object, subscribe: () => vscode.Disposable): void {
    if (!this.watched.has(source)) {
      this.watched.add(source);
      this.subscriptions.push(subscribe());
    }
  }

  private async read(folder: vscode.Uri, project: Project): Promise<void> {
    const path = await project.getBuildDirectory();
    if (path) {
      this.followed.set(folder.fsPath, { path, config: (await project.getActiveBuildType()) ?? "" });
      this.changed.fire();
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }
}
