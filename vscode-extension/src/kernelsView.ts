// The Kernels view: each file's kernels, with their verdicts.
import * as vscode from "vscode";
import type { Server } from "./server";

interface Kernel {
  /** Tells overloads and namesakes apart. */
  title: string;
  line: number;
  column: number;
  verdict: "yes" | "no" | "mixed" | "unknown";
  label: string;
}

interface File {
  path: string;
  name: string;
  kernels: Kernel[];
}

type Node = { file: File; kernel?: Kernel };

const ICONS = {
  yes: new vscode.ThemeIcon("pass", new vscode.ThemeColor("testing.iconPassed")),
  no: new vscode.ThemeIcon("circle-slash", new vscode.ThemeColor("testing.iconFailed")),
  mixed: new vscode.ThemeIcon("warning", new vscode.ThemeColor("problemsWarningIcon.foreground")),
  unknown: new vscode.ThemeIcon("question"),
};

export class KernelsView implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly server: Server) {}

  refresh(): void {
    this.changed.fire();
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    if (parent) {
      return parent.file.kernels.map((kernel) => ({ file: parent.file, kernel }));
    }
    return ((await this.server.ask<File[]>("kernels")) ?? []).map((file) => ({ file }));
  }

  getTreeItem({ file, kernel }: Node): vscode.TreeItem {
    const uri = vscode.Uri.file(file.path);
    if (!kernel) {
      const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
      return { id: file.path, label: file.name, resourceUri: uri, iconPath: vscode.ThemeIcon.File, collapsibleState };
    }
    const name = new vscode.Position(kernel.line - 1, kernel.column - 1);
    const selection = new vscode.Range(name, name);
    return {
      label: kernel.title,
      tooltip: `${kernel.title}\n${file.name}:${kernel.line} · ${kernel.label}`,
      description: kernel.label,
      iconPath: ICONS[kernel.verdict],
      command: { title: "Go to the kernel", command: "vscode.open", arguments: [uri, { selection }] },
    };
  }
}
