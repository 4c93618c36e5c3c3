// Which build leads: the one that the user pinned, else the one that is active in CMake Tools.
import * as vscode from "vscode";
import type { Choice, CMakeTools } from "./cmakeTools";

export class LeadingBuilds implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly state: vscode.Memento,
    private readonly cmakeTools: CMakeTools,
  ) {
    this.subscription = cmakeTools.onDidChange(() => this.changed.fire());
  }

  pinned(folder: vscode.Uri): Choice | undefined {
    return this.state.get<Choice>(folder.fsPath);
  }

  /** Undefined takes the pin away. */
  async pin(folder: vscode.Uri, choice: Choice | undefined): Promise<void> {
    await this.state.update(folder.fsPath, choice);
    this.changed.fire();
  }

  /** What the server should be told about a folder, beyond the user's settings. */
  settingsFor(folder: vscode.Uri): Record<string, unknown> {
    const follows = vscode.workspace.getConfiguration("culens", folder).get("followCMakeTools");
    const active = follows ? this.cmakeTools.activeIn(folder) : undefined;
    const choice = this.pinned(folder) ?? active;
    return choice ? { leadingBuild: choice.path, leadingConfig: choice.config } : {};
  }

  dispose(): void {
    this.subscription.dispose();
    this.changed.dispose();
  }
}
