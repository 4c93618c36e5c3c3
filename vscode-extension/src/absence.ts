// What the user is told while there is no server, and the command that helps.
import * as vscode from "vscode";
import type { Server } from "./server";

export interface Absence {
  icon: string;
  label: string;
  explanation: string;
  remedy?: { title: string; command: string };
}

const INSTALL = { title: "Install", command: "culens.installIfMissing" };
const RESTART = { title: "Restart", command: "culens.restart" };

/** Undefined while the server runs. */
export function absenceOf({ state, problem }: Server): Absence | undefined {
  switch (state) {
    case "running":
      return undefined;
    case "starting":
      return { icon: "sync~spin", label: "starting", explanation: "The culens server is starting." };
    case "installing":
      return { icon: "sync~spin", label: "installing", explanation: "The culens server is being installed." };
    case "missing":
      return {
        icon: "cloud-download",
        label: "install the server",
        explanation:
          "culens needs its server. Install it into a private Python environment? pip will fetch a few libraries.",
        remedy: INSTALL,
      };
    case "installFailed":
      return { icon: "error", label: "install failed", explanation: `culens: ${problem}`, remedy: INSTALL };
    case "stopped":
      return { icon: "error", label: "server stopped", explanation: `culens: ${problem}`, remedy: RESTART };
  }
}

/** Does nothing while the server runs. */
export async function offerRemedy(server: Server): Promise<void> {
  const absence = absenceOf(server);
  if (!absence) {
    return;
  }
  const { explanation, remedy } = absence;
  const buttons = remedy ? [remedy.title, "Not now"] : [];
  const answer = await vscode.window.showInformationMessage(explanation, ...buttons);
  if (remedy && answer === remedy.title) {
    await vscode.commands.executeCommand(remedy.command);
  }
}

/** A CMake project without CUDA is not asked to install anything. */
export async function usesCuda(): Promise<boolean> {
  const isOpen = vscode.workspace.textDocuments.some((document) => document.languageId === "cuda-cpp");
  return isOpen || (await vscode.workspace.findFiles("**/*.{cu,cuh}", undefined, 1)).length > 0;
}
