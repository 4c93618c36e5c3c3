// Finding and running programs, without ever picking one up from the workspace by accident.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const EXE = process.platform === "win32" ? ".exe" : "";

function inWorkspace(file: string): boolean {
  return vscode.workspace.getWorkspaceFolder(vscode.Uri.file(file)) !== undefined;
}

export function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return !fs.lstatSync(file).isDirectory();
  } catch {
    return false;
  }
}

export function onPath(name: string): string[] {
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder) && (vscode.workspace.isTrusted || !inWorkspace(folder)))
    .map((folder) => path.join(folder, name + EXE))
    .filter(isProgram);
}

/** The program that a setting names. VS Code leaves out an untrusted workspace's value. */
export function configured(key: "server.path" | "server.python"): string | undefined {
  const value = vscode.workspace.getConfiguration("culens").get<string>(key)?.trim();
  if (!value) {
    return undefined;
  }
  const folder = vscode.workspace.isTrusted ? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  const expanded = value.replace(/^~(?=[/\\])/, os.homedir()).replace(/^\$\{workspaceFolder\}[/\\]/, `.${path.sep}`);
  return /[/\\]/.test(expanded) ? path.resolve(folder ?? os.homedir(), expanded) : (onPath(expanded)[0] ?? expanded);
}

export function run(command: string[], log: vscode.LogOutputChannel, signal?: AbortSignal): Promise<boolean> {
  const [program = "", ...args] = command;
  log.info(`$ ${command.join(" ")}`);
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd: os.homedir(), signal, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (data) => log.info(String(data).trimEnd()));
    }
    child.on("error", (error) => {
      log.error(error.message);
      resolve(false);
    });
    child.on("close", (status) => resolve(status === 0));
  });
}
