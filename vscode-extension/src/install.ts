// Installs the bundled wheel into a private environment.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { Environments, script } from "./environments";
import { configured, onPath, run } from "./programs";

const PYTHON_NAMES = ["python3", "python", "python3.15", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const VERSION_TEST = "import sys; print(sys.version); sys.exit(sys.version_info < (3, 11))";

export class Installer {
  private readonly environments: Environments;
  private readonly wheel: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const wheels = context.asAbsolutePath("wheel");
    this.wheel = path.join(wheels, fs.readdirSync(wheels)[0] ?? "");
    this.environments = new Environments(path.join(context.globalStorageUri.fsPath, "servers"));
  }

  private get digest(): string {
    return createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
  }

  /** The user has agreed to an install before, so an update needs no question. */
  get wasAccepted(): boolean {
    return this.environments.anyFinished;
  }

  installedServer(): string | undefined {
    const environment = this.environments.use(this.digest);
    return environment && script(environment, "culens");
  }

  /** Resolves to the server, or to undefined if cancelled. An error's message tells the user what to do. */
  async install(): Promise<string | undefined> {
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing culens", cancellable: true };
    return vscode.window.withProgress(options, async (progress, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => abort.abort());
      const step = async (message: string, command: string[], advice: string) => {
        progress.report({ message, increment: 30 });
        if (!(await run(command, this.log, abort.signal))) {
          throw new Error(advice);
        }
      };
      const python = await this.findPython();
      const environment = this.environments.create();
      try {
        await step(
          "making a private environment",
          [python, "-I", "-m", "venv", environment],
          "Python could not make an environment. On Debian and Ubuntu, install the package python3-venv.",
        );
        await step(
          "fetching its libraries",
          [script(environment, "python"), "-I", "-m", "pip", "install", "--disable-pip-version-check", this.wheel],
          "pip could not install the server. Check that it reaches your package index, or install culens yourself and set culens.server.path.",
        );
      } catch (error) {
        await this.environments.remove(environment);
        if (abort.signal.aborted) {
          return undefined;
        }
        throw error;
      }
      this.environments.finish(environment, this.digest);
      await this.environments.removeUnusedBefore(environment);
      return script(environment, "culens");
    });
  }

  private async findPython(): Promise<string> {
    const chosen = configured("server.python");
    for (const python of chosen ? [chosen] : PYTHON_NAMES.flatMap(onPath)) {
      if (await run([python, "-I", "-c", VERSION_TEST], this.log)) {
        return python;
      }
    }
    throw new Error("Python 3.11 or newer was not found. Install it, or name it in the setting culens.server.python.");
  }
}
