// A rule's documentation, as a Markdown preview.
import * as vscode from "vscode";
import type { Server } from "./server";

const SCHEME = "culens-rule";

export function provideRules(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => server.ask<string>("explain", uri.path.replace(/^\/|\.md$/g, "")),
  });
}

/** A finding's link gives the rule. Without one, the user is asked. */
export async function explainRule(server: Server, given: unknown): Promise<void> {
  const rule = typeof given === "string" ? given : await pickRule(server);
  if (rule) {
    const page = vscode.Uri.from({ scheme: SCHEME, path: `/${rule}.md` });
    await vscode.commands.executeCommand("markdown.showPreview", page);
  }
}

/** The rules of the findings on the cursor's line come first. */
async function pickRule(server: Server): Promise<string | undefined> {
  const editor = vscode.window.activeTextEditor;
  const diagnostics = editor ? vscode.languages.getDiagnostics(editor.document.uri) : [];
  const here = diagnostics.filter((d) => d.range.start.line === editor?.selection.active.line).map(ruleOf);
  const rules = (await server.ask<{ name: string; summary: string }[]>("explain")) ?? [];
  const items = rules
    .sort((a, b) => Number(here.includes(b.name)) - Number(here.includes(a.name)))
    .map((rule) => ({ label: rule.name, description: rule.summary.replaceAll("`", "") }));
  const picked = await vscode.window.showQuickPick(items, { title: "Explain a rule", matchOnDescription: true });
  return picked?.label;
}

function ruleOf({ code }: vscode.Diagnostic): string | number | undefined {
  return typeof code === "object" ? code.value : code;
}
