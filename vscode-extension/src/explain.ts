// A rule's documentation, as a Markdown preview.
import * as vscode from "vscode";
import type { Server } from "./server";

const SCHEME = "culens-rule";

export function provideRules(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => server.ask<string>("explain", uri.path.replace(/^\/|\.md$/g, "")),
  });
}

/** The rules of the findings on the cursor's line come first. */
export async function explainRule(server: Server): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const diagnostics = editor ? vscode.languages.getDiagnostics(editor.document.uri) : [];
  const here = diagnostics.filter((d) => d.range.start.line === editor?.selection.active.line).map((d) => d.code);
  const rules = (await server.ask<{ name: string; summary: string }[]>("explain")) ?? [];
  const items = rules
    .sort((a, b) => Number(here.includes(b.name)) - Number(here.includes(a.name)))
    .map((rule) => ({ label: rule.name, description: rule.summary.replaceAll("`", "") }));
  const picked = await vscode.window.showQuickPick(items, { title: "Explain a rule", matchOnDescription: true });
  if (picked) {
    await vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.parse(`${SCHEME}:/${picked.label}.md`));
  }
}
