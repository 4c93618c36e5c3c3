// The leading build in the status bar, and the list to pick another from.
import * as vscode from "vscode";
import type { Choice, LeadingBuilds } from "./builds";
import type { Server } from "./server";

interface Build extends Choice {
  label: string;
  kernels: number;
  withLineInfo: number;
}

interface Status {
  folder: string;
  builds: Build[];
  pending: number;
}

/** A name from the workspace must not turn into an icon. */
const plain = (text: string) => text.replaceAll("$(", "\\$(");
const share = (build: Build) => `${build.withLineInfo} of ${build.kernels} kernels with line info`;

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("culens.build", vscode.StatusBarAlignment.Left);
  private folders: Status[] = [];

  constructor(
    private readonly server: Server,
    private readonly builds: LeadingBuilds,
  ) {
    this.item.name = "culens";
    this.item.command = "culens.pickBuild";
    this.item.tooltip = "culens: the build that verdicts come from. Click to pick another.";
  }

  async refresh(): Promise<void> {
    this.folders = (await this.server.ask<Status[]>("status").catch(() => undefined)) ?? [];
    this.show();
  }

  private get current(): Status | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const folder = uri && vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath;
    return this.folders.find((status) => vscode.Uri.file(status.folder).fsPath === folder) ?? this.folders[0];
  }

  show(): void {
    const status = this.current;
    const leading = status?.builds[0];
    const icon = status?.pending ? "$(sync~spin)" : "$(circuit-board)";
    const absent = status?.pending ? "Reading kernels" : "No CUDA build";
    this.item.text = `${icon} ${leading ? `${plain(leading.label)}: ${share(leading)}` : absent}`;
    if (status) {
      this.item.show();
    } else {
      this.item.hide();
    }
  }

  async pickBuild(): Promise<void> {
    const status = this.current;
    if (!status?.builds.length) {
      void vscode.window.showInformationMessage(
        "culens has found no CUDA binary. Build the project, or name its folder in the setting culens.buildDirs.",
      );
      return;
    }
    const items: (vscode.QuickPickItem & { choice?: Choice })[] = [
      ...status.builds.map((build) => ({
        label: plain(build.label),
        description: share(build),
        choice: { path: build.path, config: build.config },
      })),
      { label: "Automatic", description: "the build that is active in CMake Tools, or else the newest" },
    ];
    const picked = await vscode.window.showQuickPick(items, { title: "The build that verdicts come from" });
    if (picked) {
      await this.builds.choose(status.folder, picked.choice);
    }
  }

  dispose(): void {
    this.item.dispose();
  }
}
