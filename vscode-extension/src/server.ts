// Finds, starts and talks to the language server.
import * as os from "node:os";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  type LanguageClientOptions,
} from "vscode-languageclient/node";
import type { LeadingBuilds } from "./builds";
import type { PrivateEnvironment } from "./install";
import { configured, isProgram, onPath } from "./programs";

const FILES = [
  "**/{CMakeLists.txt,*.cmake,CMakePresets.json,CMakeUserPresets.json}",
  "**/*.{cu,cuh,h,hh,hpp,hxx,inl,inc,tpp,ipp,cpp,cc,cxx,CU,CUH}",
];
const CLIENT_SETTINGS = ["server", "followCMakeTools", "trace"];

export class Server implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  /** The server has started or stopped, or has read other binaries. */
  readonly onDidChange = this.changed.event;
  private client?: LanguageClient;
  private queue = Promise.resolve();

  constructor(
    private readonly environment: PrivateEnvironment,
    private readonly builds: LeadingBuilds,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get running(): boolean {
    return this.client?.isRunning() ?? false;
  }

  /** Restarts wait for each other. Resolves to whether there was a server to start, or an error to show. */
  restart(install = false): Promise<boolean> {
    const done = this.queue.then(async () => {
      await this.stop();
      try {
        const program = install ? await this.environment.install() : await this.find();
        await (program && this.start(program));
        return program !== undefined;
      } catch (error) {
        const message = error instanceof Error ? error.message : String(error);
        this.log.error(message);
        this.log.show(true);
        void vscode.window.showErrorMessage(`culens: ${message}`);
        return true;
      } finally {
        this.changed.fire();
      }
    });
    this.queue = done.then(() => undefined);
    return done;
  }

  private async find(): Promise<string | undefined> {
    const chosen = configured("server.path");
    if (chosen && !isProgram(chosen)) {
      throw new Error(`the setting culens.server.path names ${chosen}, which is not a program.`);
    }
    const found = chosen ?? onPath("culens")[0] ?? this.environment.server;
    return found ?? (this.environment.wasAccepted ? this.environment.install() : undefined);
  }

  private async start(command: string): Promise<void> {
    this.log.info(`Starting ${command}`);
    const options: LanguageClientOptions = {
      documentSelector: [
        ...FILES.map((pattern) => ({ scheme: "file", pattern })),
        { scheme: "file", language: "cmake" }, // a project may include a file of any name
      ],
      outputChannel: this.log,
      initializationOptions: { notifyChanges: true },
      middleware: { workspace: { configuration: ({ items }) => items.map((item) => this.settings(item.scopeUri)) } },
    };
    const client = new LanguageClient(
      "culens",
      { command, args: ["--stdio"], options: { cwd: os.homedir() } },
      options,
    );
    client.onNotification("culens/changed", () => this.changed.fire());
    client.onDidChangeState(() => this.changed.fire());
    this.client = client;
    await client.start();
  }

  /** Only what the user has set, so that a default here does not override the project's .culens.toml. */
  private settings(scope: string | undefined): Record<string, unknown> {
    const folder = scope ? vscode.Uri.parse(scope) : undefined;
    const section = vscode.workspace.getConfiguration("culens", folder);
    const isSet = (key: string) => {
      const found = section.inspect(key);
      const given = found?.workspaceFolderValue ?? found?.workspaceValue ?? found?.globalValue;
      return found?.defaultValue !== undefined && given !== undefined && !CLIENT_SETTINGS.includes(key);
    };
    const own = Object.keys(section).filter(isSet);
    return {
      ...Object.fromEntries(own.map((key) => [key, section.get(key)])),
      ...(folder && this.builds.settingsFor(folder)),
    };
  }

  settingsChanged(): void {
    if (this.running) {
      void this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    }
  }

  async ask<T>(command: "status" | "kernels" | "explain", ...args: string[]): Promise<T | undefined> {
    const params = { command: `culens.server.${command}`, arguments: args };
    return this.running ? this.client?.sendRequest(ExecuteCommandRequest.type, params) : undefined;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.log.warn(`Stopping the server: ${error}`));
  }

  dispose(): void {
    this.changed.dispose();
  }
}
