// The server's answer to `culens.server.status`, and how it is put into words.
import * as vscode from "vscode";
import type { Choice } from "./cmakeTools";

interface Counts {
  label: string;
  kernels: number;
  withLineInfo: number;
  outOfDate: boolean;
}

export interface Build extends Counts, Choice {
  leads: boolean;
}

/** Its own counts are those of the Kernels view, over all builds that lead. With no build, the label is empty. */
export interface Status extends Counts {
  folder: string;
  builds: Build[];
  pending: number;
}

/** A name from the workspace must not turn into an icon. */
export function plain(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

export function summary(counts: Counts): string {
  const share = `${counts.withLineInfo} of ${counts.kernels} kernels with line info`;
  return counts.outOfDate ? `${share}, out of date` : share;
}

/** The build that a choice means. Undefined if it is gone. */
export function buildOf(status: Status, choice: Choice | undefined): Build | undefined {
  if (!choice) {
    return undefined;
  }
  const path = vscode.Uri.file(choice.path).fsPath;
  const config = choice.config.toUpperCase();
  return status.builds.find((b) => vscode.Uri.file(b.path).fsPath === path && b.config.toUpperCase() === config);
}
