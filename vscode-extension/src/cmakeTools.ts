// The build that is active in CMake Tools, for each folder of the workspace.
import * as vscode from "vscode";
import type { CMakeToolsApi, CMakeToolsExtensionExports, Project } from "vscode-cmake-tools";

export interface Choice {
  path: string;
  config: string;
}

/** Older releases accept it too, and lack the members that are called with `?.` here. */
const API_VERSION = 5;

export class CMakeTools implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private api?: CMakeToolsApi;
  private readonly active = new Map<string, Choice | undefined>();
  /** By folder: `getProject` returns a new object each time, so a project cannot be recognised. */
  private readonly listeners = new Map<string, vscode.Disposable>();
  private readonly subscriptions: vscode.Disposable[] = [this.changed];
  private queue = Promise.resolve();

  constructor(private readonly log: vscode.LogOutputChannel) {
    const connect = () => this.inTurn(() => this.connect());
    this.subscriptions.push(
      vscode.extensions.onDidChange(connect),
      vscode.workspace.onDidChangeWorkspaceFolders(connect),
      vscode.workspace.onDidGrantWorkspaceTrust(connect),
    );
    connect();
  }

  activeIn(folder: vscode.Uri): Choice | undefined {
    return this.active.get(folder.fsPath);
  }

  /** One step at a time, so that a slow answer cannot overwrite a newer one. */
  private inTurn(step: () => Promise<void>): void {
    this.queue = this.queue.then(step).catch((error) => this.log.warn(`CMake Tools: ${error}`));
  }

  private async connect(): Promise<void> {
    const extension = vscode.extensions.getExtension<CMakeToolsExtensionExports>("ms-vscode.cmake-tools");
    if (!extension || !vscode.workspace.isTrusted) {
      return;
    }
    if (!this.api) {
      this.api = (await extension.activate()).getApi(API_VERSION);
      this.subscriptions.push(this.api.onActiveProjectChanged((uri) => this.inTurn(() => this.follow(uri))));
    }
    for (const folder of vscode.workspace.workspaceFolders ?? []) {
      await this.follow(folder.uri);
    }
    // A folder may hold several projects. Asked for the folder, CMake Tools gives the first, not the active one.
    const activeProject = this.api.getActiveFolderPath?.();
    if (activeProject) {
      await this.follow(vscode.Uri.file(activeProject));
    }
  }

  /** Lets the project at a place speak for its folder of the workspace. */
  private async follow(place: vscode.Uri | undefined): Promise<void> {
    const folder = place && vscode.workspace.getWorkspaceFolder(place)?.uri.fsPath;
    if (!place || !folder) {
      return;
    }
    const project = await this.api?.getProject(place);
    this.listeners.get(folder)?.dispose();
    if (project) {
      const read = () => this.inTurn(() => this.read(folder, project));
      const listeners = [project.onCodeModelChanged(read)];
      // Another build preset needs no configure, so the code model stays as it is.
      if (project.onSelectedConfigurationChanged) {
        listeners.push(project.onSelectedConfigurationChanged(read));
      }
      this.listeners.set(folder, vscode.Disposable.from(...listeners));
    }
    await this.read(folder, project);
  }

  private async read(folder: string, project: Project | undefined): Promise<void> {
    const choice = project && (await activeBuild(project));
    const before = this.active.get(folder);
    if (choice?.path !== before?.path || choice?.config !== before?.config) {
      this.active.set(folder, choice);
      this.changed.fire();
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions, ...this.listeners.values()).dispose();
  }
}

/** There is none until a kit or a preset is selected. */
async function activeBuild(project: Project): Promise<Choice | undefined> {
  // When a new configure preset is announced, getBuildDirectory still gives the folder of the old one.
  const path = project.useCMakePresets ? project.configurePreset?.binaryDir : await project.getBuildDirectory();
  if (!path) {
    return undefined;
  }
  return { path, config: (await project.getActiveBuildType()) ?? "" };
}
