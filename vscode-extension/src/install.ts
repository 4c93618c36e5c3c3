// The private environment that the bundled wheel is installed into.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { configured, EXE, isProgram, onPath, run } from "./programs";

const PYTHON_NAMES = ["python3", "python", "python3.15", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const VERSION_TEST = "import sys; print(sys.version); sys.exit(sys.version_info < (3, 11))";

export class PrivateEnvironment {
  private readonly folder: string;
  private readonly wheel: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const wheels = context.asAbsolutePath("wheel");
    this.wheel = path.join(wheels, fs.readdirSync(wheels)[0] ?? "");
    this.folder = path.join(context.globalStorageUri.fsPath, "server");
  }

  private script(name: string): string {
    return path.join(this.folder, EXE ? "Scripts" : "bin", name + EXE);
  }

  private get receipt(): string {
    return path.join(this.folder, "installed-wheel");
  }

  private get digest(): string {
    return createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
  }

  /** An install has finished before, perhaps of an older wheel. */
  get wasAccepted(): boolean {
    return fs.existsSync(this.receipt);
  }

  get server(): string | undefined {
    const current = this.wasAccepted && fs.readFileSync(this.receipt, "utf8") === this.digest;
    return current && isProgram(this.script("python")) ? this.script("culens") : undefined;
  }

  /** Throws an error whose message tells the user what to do. Resolves to undefined if cancelled. */
  async install(): Promise<string | undefined> {
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing culens", cancellable: true };
    return vscode.window.withProgress(options, async (progress, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => abort.abort());
      const step = async (message: string, command: string[], advice: string) => {
        progress.report({ message, increment: 30 });
        if (!abort.signal.aborted && !(await run(command, this.log, abort.signal)) && !abort.signal.aborted) {
          throw new Error(advice);
        }
      };
      const python = await this.findPython();
      await step(
        "making a private environment",
        [python, "-I", "-m", "venv", "--clear", this.folder],
        "Python could not make an environment. On Debian and Ubuntu, install the package python3-venv.",
      );
      await step(
        "fetching its libraries",
        [this.script("python"), "-I", "-m", "pip", "install", "--disable-pip-version-check", this.wheel],
        "pip could not install the server. Check that it reaches your package index, or install culens yourself and set culens.server.path.",
      );
      if (!abort.signal.aborted) {
        fs.writeFileSync(this.receipt, this.digest);
      }
      return this.server;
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
