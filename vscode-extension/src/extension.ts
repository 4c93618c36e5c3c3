import * as vscode from "vscode";
import { offerRemedy, usesCuda } from "./absence";
import { LeadingBuilds } from "./builds";
import { CMakeTools } from "./cmakeTools";
import { explainRule, provideRules } from "./explain";
import { Installer } from "./install";
import { KernelsView } from "./kernelsView";
import { pickBuild } from "./picker";
import { Server } from "./server";
import { StatusBar } from "./statusBar";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("culens", { log: true });
  const cmakeTools = new CMakeTools(log);
  const builds = new LeadingBuilds(context.workspaceState, cmakeTools);
  const server = new Server(new Installer(context, log), builds, log);
  const statusBar = new StatusBar(server, builds);
  const kernels = new KernelsView(server);
  running = server;

  const start = async () => {
    await server.restart();
    if (server.state === "missing" && (await usesCuda())) {
      void offerRemedy(server);
    }
  };
  const withServer = (command: () => Promise<void>) => (server.running ? command() : offerRemedy(server));
  context.subscriptions.push(
    log,
    cmakeTools,
    builds,
    server,
    statusBar,
    provideRules(server),
    vscode.window.registerTreeDataProvider("culens.kernels", kernels),
    vscode.commands.registerCommand("culens.restart", start),
    vscode.commands.registerCommand("culens.install", () => server.install()),
    vscode.commands.registerCommand("culens.installIfMissing", () => server.installIfMissing()),
    vscode.commands.registerCommand("culens.showLog", () => log.show()),
    vscode.commands.registerCommand("culens.explainRule", (rule) => withServer(() => explainRule(server, rule))),
    vscode.commands.registerCommand("culens.pickBuild", () => withServer(() => pickBuild(statusBar.current, builds))),
    server.onDidChange(() => {
      void vscode.commands.executeCommand("setContext", "culens.running", server.running);
      void statusBar.refresh();
      kernels.refresh();
    }),
    builds.onDidChange(() => {
      server.settingsChanged();
      statusBar.show();
    }),
    // Without a server, the first CUDA file that is opened brings the item.
    vscode.window.onDidChangeActiveTextEditor(() => (server.running ? statusBar.show() : statusBar.refresh())),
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
