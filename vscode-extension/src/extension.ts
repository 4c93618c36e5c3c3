import * as vscode from "vscode";
import { LeadingBuilds } from "./builds";
import { explainRule, provideRules } from "./explain";
import { PrivateEnvironment } from "./install";
import { KernelsView } from "./kernelsView";
import { Server } from "./server";
import { StatusBar } from "./statusBar";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("culens", { log: true });
  const builds = new LeadingBuilds(context.workspaceState, log);
  const server = new Server(new PrivateEnvironment(context, log), builds, log);
  const statusBar = new StatusBar(server, builds);
  const kernels = new KernelsView(server);
  running = server;

  const start = async () => {
    if (!(await server.restart()) && (await usesCuda()) && (await agreesToInstall())) {
      await server.restart(true);
    }
  };
  context.subscriptions.push(
    log,
    builds,
    server,
    statusBar,
    provideRules(server),
    vscode.window.registerTreeDataProvider("culens.kernels", kernels),
    vscode.commands.registerCommand("culens.restart", start),
    vscode.commands.registerCommand("culens.install", () => server.restart(true)),
    vscode.commands.registerCommand("culens.showLog", () => log.show()),
    vscode.commands.registerCommand("culens.explainRule", () => explainRule(server)),
    vscode.commands.registerCommand("culens.pickBuild", () => statusBar.pickBuild()),
    server.onDidChange(() => {
      void vscode.commands.executeCommand("setContext", "culens.running", server.running);
      void statusBar.refresh();
      kernels.refresh();
    }),
    builds.onDidChange(() => server.settingsChanged()),
    vscode.window.onDidChangeActiveTextEditor(() => statusBar.show()),
    vscode.workspace.onDidGrantWorkspaceTrust(start),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("culens.server")) {
        void start();
      } else if (event.affectsConfiguration("culens")) {
        server.settingsChanged();
      }
    }),
  );
  void start();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}

/** A CMake project without CUDA is not asked to install anything. */
async function usesCuda(): Promise<boolean> {
  const isOpen = vscode.workspace.textDocuments.some((document) => document.languageId === "cuda-cpp");
  return isOpen || (await vscode.workspace.findFiles("**/*.{cu,cuh}", undefined, 1)).length > 0;
}

async function agreesToInstall(): Promise<boolean> {
  const message =
    "culens needs its server. Install it into a private Python environment? pip will fetch a few libraries.";
  return (await vscode.window.showInformationMessage(message, "Install", "Not now")) === "Install";
}
