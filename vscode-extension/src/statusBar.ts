// The item in the status bar: the leading build, or else what is the matter with the server.
import * as vscode from "vscode";
import { type Absence, absenceOf, usesCuda } from "./absence";
import type { LeadingBuilds } from "./builds";
import type { Server } from "./server";
import { buildOf, plain, type Status, summary } from "./status";

const WARNING = new vscode.ThemeColor("statusBarItem.warningBackground");

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("culens.build", vscode.StatusBarAlignment.Left);
  private folders: Status[] = [];
  private usesCuda = false;
  private refreshes = 0;

  constructor(
    private readonly server: Server,
    private readonly builds: LeadingBuilds,
  ) {
    this.item.name = "culens";
  }

  async refresh(): Promise<void> {
    const turn = ++this.refreshes;
    const folders = await this.server.ask<Status[]>("status").catch(() => undefined);
    if (!this.server.running && !this.usesCuda) {
      this.usesCuda = await usesCuda();
    }
    // An older answer may arrive after a newer one.
    if (turn === this.refreshes) {
      this.folders = folders ?? [];
      this.show();
    }
  }

  /** That of the active editor's folder, or else of the first. */
  get current(): Status | undefined {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const folder = uri && vscode.workspace.getWorkspaceFolder(uri)?.uri.fsPath;
    return this.folders.find((status) => vscode.Uri.file(status.folder).fsPath === folder) ?? this.folders[0];
  }

  show(): void {
    const absence = absenceOf(this.server);
    const status = this.current;
    if (absence && (this.usesCuda || this.server.problem)) {
      this.showAbsence(absence);
    } else if (!absence && status) {
      this.showBuild(status);
    } else {
      this.item.hide();
    }
  }

  private showAbsence({ icon, label, explanation, remedy }: Absence): void {
    this.item.text = `$(${icon}) culens: ${label}`;
    this.item.tooltip = remedy ? `${explanation}\nClick to ${remedy.title.toLowerCase()}.` : explanation;
    this.item.command = remedy?.command ?? "culens.showLog";
    this.item.backgroundColor = this.server.problem ? WARNING : undefined;
    this.item.show();
  }

  private showBuild(status: Status): void {
    const pinned = buildOf(status, this.builds.pinned(vscode.Uri.file(status.folder)));
    const name = status.label ? `${plain(shortened(status.label))}: ` : "";
    const icon = pinned ? "$(pinned)" : "$(circuit-board)";
    if (status.pending) {
      // What is not read yet would be counted as having no line info.
      this.item.text = `$(sync~spin) ${name}Reading kernels`;
    } else if (status.label) {
      this.item.text = `${icon}${status.outOfDate ? " $(warning)" : ""} ${name}${summary(status)}`;
    } else {
      this.item.text = `${icon} No CUDA build`;
    }
    const source = status.label ? `verdicts come from ${status.label}` : "no build was found";
    this.item.tooltip = `culens: ${source}. Click to pick the build.`;
    this.item.command = "culens.pickBuild";
    this.item.backgroundColor = undefined;
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}

/** VS Code cuts a long item at its end, where the counts are. */
function shortened(label: string): string {
  return label.length > 40 ? `${label.slice(0, 24)}…${label.slice(-15)}` : label;
}
