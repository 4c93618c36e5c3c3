// Finds, starts and talks to the language server.
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  type LanguageClient,
  State,
} from "vscode-languageclient/node";
import type { LeadingBuilds } from "./builds";
import { createClient } from "./client";
import type { Installer } from "./install";
import { configured, isProgram, onPath } from "./programs";

/** A server that crashes this often in this time is not started again. */
const CRASHES = 3;
const CRASH_MILLISECONDS = 3 * 60 * 1000;

export class Server implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Its state has changed, or its answers have. */
  readonly onDidChange = this.changed.event;
  state: "starting" | "running" | "missing" | "installing" | "installFailed" | "stopped" = "starting";
  /** Why the install failed, or the server stopped. Empty in the other states. */
  problem = "";
  private client?: LanguageClient;
  private queue = Promise.resolve();
  private crashTimes: number[] = [];

  constructor(
    private readonly installer: Installer,
    private readonly builds: LeadingBuilds,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  get running(): boolean {
    return this.state === "running";
  }

  restart(): Promise<void> {
    return this.inTurn(() => this.findAndStart(this.installer.wasAccepted));
  }

  /** Another window may have installed it since this one looked. */
  installIfMissing(): Promise<void> {
    return this.inTurn(async () => {
      if (!this.running) {
        await this.findAndStart(true);
      }
    });
  }

  /** Installs a new private copy, whatever there is. */
  install(): Promise<void> {
    return this.inTurn(() => this.installAndStart());
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(step).catch((error) => this.fail("stopped", messageOf(error)));
    return this.queue;
  }

  private enter(state: Server["state"], problem = ""): void {
    this.state = state;
    this.problem = problem;
    this.changed.fire();
  }

  private fail(state: "installFailed" | "stopped", problem: string): void {
    this.log.error(problem);
    this.log.show(true);
    void vscode.window.showErrorMessage(`culens: ${problem}`);
    if (!this.client?.isRunning()) {
      this.enter(state, problem);
    }
  }

  private async findAndStart(mayInstall: boolean): Promise<void> {
    await this.stop();
    const chosen = configured("server.path");
    if (chosen && !isProgram(chosen)) {
      throw new Error(`the setting culens.server.path names ${chosen}, which is not a program.`);
    }
    const program = chosen ?? onPath("culens")[0] ?? this.installer.installedServer();
    if (program) {
      await this.start(program);
    } else if (mayInstall) {
      await this.installAndStart();
    } else {
      this.enter("missing");
    }
  }

  /** A server that runs goes on until the new one is there. */
  private async installAndStart(): Promise<void> {
    if (!this.running) {
      this.enter("installing");
    }
    let program: string | undefined;
    try {
      program = await this.installer.install();
    } catch (error) {
      this.fail("installFailed", messageOf(error));
      return;
    }
    if (program) {
      await this.stop();
      await this.start(program);
    } else if (!this.running) {
      this.enter("missing");
    }
  }

  private async start(program: string): Promise<void> {
    this.log.info(`Starting ${program}`);
    const client = createClient(program, this.builds, this.log);
    client.onNotification("culens/changed", () => this.changed.fire());
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped && client === this.client && this.running) {
        this.crashed();
      }
    });
    this.client = client;
    this.enter("starting");
    await client.start().catch((error) => this.log.error(messageOf(error)));
    if (!client.isRunning()) {
      throw new Error(`${program} did not start. The log tells why; "culens: Install the Server" makes a new copy.`);
    }
    this.enter("running");
    this.settingsChanged(); // they may have changed since the server asked for them
  }

  private crashed(): void {
    const now = Date.now();
    this.crashTimes = [...this.crashTimes.filter((time) => now - time < CRASH_MILLISECONDS), now];
    if (this.crashTimes.length < CRASHES) {
      this.enter("starting");
      void this.restart();
    } else {
      this.crashTimes = [];
      this.fail("stopped", `the server crashed ${CRASHES} times in a few minutes, and was not started again.`);
    }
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
    if (this.running) {
      this.enter("starting");
    }
    await client?.dispose().catch((error) => this.log.warn(`Stopping the server: ${error}`));
  }

  dispose(): void {
    this.changed.dispose();
  }
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
