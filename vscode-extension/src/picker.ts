// The list to pin a build from.
import * as vscode from "vscode";
import type { LeadingBuilds } from "./builds";
import type { Choice } from "./cmakeTools";
import { type Build, buildOf, plain, type Status, summary } from "./status";

interface Item extends vscode.QuickPickItem {
  choice?: Choice;
}

export async function pickBuild(status: Status | undefined, builds: LeadingBuilds): Promise<void> {
  const folder = status && vscode.Uri.file(status.folder);
  const pin = folder && builds.pinned(folder);
  // A pin must stay removable when its build is gone.
  if (!status || !folder || (!status.builds.length && !pin)) {
    void vscode.window.showInformationMessage(whyThereIsNoBuild(status));
    return;
  }
  const pinned = buildOf(status, pin);
  const items = status.builds.map((build) => itemFor(status, build, build === pinned));
  items.push({
    label: `${pin ? "$(blank)" : "$(check)"} Automatic`,
    description: "the build that is active in CMake Tools, or else the newest",
  });
  let placeHolder = "No build is pinned. Pick one to pin it.";
  if (pinned) {
    placeHolder = `${pinned.label} is pinned. Pick Automatic to unpin it.`;
  } else if (pin) {
    placeHolder = `${vscode.workspace.asRelativePath(pin.path)} is pinned, but was not found. Pick Automatic to unpin it.`;
  }
  const picked = await vscode.window.showQuickPick(items, { title: "The build that verdicts come from", placeHolder });
  if (picked) {
    await builds.pin(folder, picked.choice);
  }
}

function itemFor(status: Status, build: Build, isPinned: boolean): Item {
  const notes = [contents(status, build)];
  if (isPinned) {
    notes.unshift("pinned");
  } else if (build.leads) {
    notes.unshift("leads");
  }
  return {
    label: `${isPinned ? "$(pinned)" : "$(blank)"} ${plain(build.label)}`,
    description: notes.join(" · "),
    choice: { path: build.path, config: build.config },
  };
}

function contents(status: Status, build: Build): string {
  if (status.pending) {
    return "still reading";
  }
  return build.kernels ? summary(build) : "holds none of the kernels";
}

function whyThereIsNoBuild(status: Status | undefined): string {
  if (!status) {
    return "culens has looked at no folder yet.";
  }
  if (status.pending) {
    return "culens is still reading the binaries.";
  }
  return "culens has found no CUDA binary. Build the project, or name its folder in the setting culens.buildDirs.";
}
