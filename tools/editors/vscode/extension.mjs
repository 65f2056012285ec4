// Starts `lang lsp` and `lang debug` for VS Code.
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** @type {LanguageClient | undefined} */
let client;

/** @returns {string} */
function command() {
  return vscode.workspace.getConfiguration("lang").get("path", "lang");
}

/**
 * Without a launch.json, F5 debugs the file that is open.
 * @param {vscode.WorkspaceFolder | undefined} folder
 * @param {vscode.DebugConfiguration} given
 * @returns {vscode.DebugConfiguration}
 */
function resolveDebugConfiguration(folder, given) {
  const defaults = { type: "lang", request: "launch", name: "This file", program: "${file}", cwd: folder?.uri.fsPath };
  return { ...defaults, ...given };
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
export function activate(context) {
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("lang", { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory("lang", {
      createDebugAdapterDescriptor: () => new vscode.DebugAdapterExecutable(command(), ["debug"]),
    }),
  );
  const watcher = vscode.workspace.createFileSystemWatcher("**/{*.src,lang.toml,lang.lock}");
  context.subscriptions.push(watcher);
  client = new LanguageClient("lang", "Lang", { command: command(), args: ["lsp"] }, {
    documentSelector: [{ language: "lang" }],
    synchronize: { fileEvents: watcher },
  });
  return client.start();
}

/** @returns {Promise<void> | undefined} */
export function deactivate() {
  return client?.stop();
}
