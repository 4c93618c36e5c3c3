// The language client: which files the server gets, and which settings.
import * as os from "node:os";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient, type LanguageClientOptions } from "vscode-languageclient/node";
import type { LeadingBuilds } from "./builds";

const FILES = [
  "**/{CMakeLists.txt,*.cmake,CMakePresets.json,CMakeUserPresets.json}",
  "**/*.{cu,cuh,h,hh,hpp,hxx,inl,inc,tpp,ipp,cpp,cc,cxx,CU,CUH}",
];
const CLIENT_SETTINGS = ["server", "followCMakeTools", "trace"];
/** The rules' pages are on no web host, so a finding links to the command that shows one. */
const RULE_LINK = "command:culens.explainRule?%22{rule}%22";

/** The library's own pop-ups about a lost connection would crowd out the one that says what to do. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** It neither restarts the server nor reports its end: that is left to the caller. */
export function createClient(command: string, builds: LeadingBuilds, log: vscode.LogOutputChannel): LanguageClient {
  const options: LanguageClientOptions = {
    documentSelector: [
      ...FILES.map((pattern) => ({ scheme: "file", pattern })),
      { scheme: "file", language: "cmake" }, // a project may include a file of any name
    ],
    outputChannel: log,
    initializationOptions: { notifyChanges: true, ruleLink: RULE_LINK },
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue }),
      closed: () => ({ action: CloseAction.DoNotRestart, message: "The server has ended." }),
    },
    middleware: { workspace: { configuration: ({ items }) => items.map((item) => settings(item.scopeUri, builds)) } },
  };
  return new QuietClient("culens", { command, args: ["--stdio"], options: { cwd: os.homedir() } }, options);
}

/** Only what the user has set, so that a default here does not override the project's .culens.toml. */
function settings(scope: string | undefined, builds: LeadingBuilds): Record<string, unknown> {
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
    ...(folder && builds.settingsFor(folder)),
  };
}
