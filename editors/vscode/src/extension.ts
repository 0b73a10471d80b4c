// Runs `resil lsp` for SIL and Swift files, and runs it afresh when its settings change.

import * as path from "node:path";
import * as vscode from "vscode";
import { type DocumentSelector, LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const outputChannel = vscode.window.createOutputChannel("resil");
  // Each restart waits for the one before, so that two servers never run at once.
  let restarts = Promise.resolve();
  const restart = () => (restarts = restarts.then(deactivate).then(() => start(outputChannel)));
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("resil.restart", restart),
    vscode.commands.registerCommand("resil.showSilAtCursor", () => restarts.then(showSil)),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("resil") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const stopping = client;
  client = undefined;
  // The client refuses to stop a server that has already ended.
  await stopping?.dispose().catch(() => undefined);
}

async function showSil(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (client && editor) {
    const at = client.code2ProtocolConverter.asTextDocumentPositionParams(editor.document, editor.selection.active);
    await client.sendRequest("workspace/executeCommand", { command: "resil.showSil", arguments: [at] });
  }
}

async function start(outputChannel: vscode.OutputChannel): Promise<void> {
  const settings = vscode.workspace.getConfiguration("resil");
  const command = settings.get("path", "resil");
  const root = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "";
  const importPaths = settings.get<string[]>("importPaths", []).map((folder) => path.resolve(root, folder));
  const args = settings.get<boolean>("migrate", false) ? ["lsp", "--migrate"] : ["lsp"];
  const documentSelector: DocumentSelector = [{ language: "sil" }];
  // Checking a package runs its manifest, plugins and macros.
  if (settings.get<boolean>("checkSwift", true) && vscode.workspace.isTrusted) {
    documentSelector.push({ language: "swift", scheme: "file" });
  }
  client = new LanguageClient(
    "resil",
    { command, args },
    { documentSelector, initializationOptions: { importPaths }, outputChannel },
  );
  try {
    await client.start();
  } catch (error) {
    outputChannel.appendLine(String(error));
    void vscode.window.showErrorMessage("resil did not start. Install it, or set resil.path to where it is.");
  }
}
