/** The workspace's selected Python, as Microsoft's Python extension or its setting gives it. */

import * as vscode from "vscode";

import { expand } from "./discovery";

/** The part of that extension's API that is used here. */
interface Environments {
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  resolveEnvironment(which: { path: string }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

export async function selectedPython(folder: vscode.Uri | undefined): Promise<string | undefined> {
  const known = await environments();
  if (known) {
    return (await known.resolveEnvironment(known.getActiveEnvironmentPath(folder)))?.executable.uri?.fsPath;
  }
  const setting = vscode.workspace.getConfiguration("python", folder).get<string>("defaultInterpreterPath");
  return setting ? expand(setting, folder?.fsPath, process.env) : undefined;
}

export async function onPythonSelected(listener: () => void, context: vscode.ExtensionContext): Promise<void> {
  const subscription = (await environments())?.onDidChangeActiveEnvironmentPath(listener);
  if (subscription) context.subscriptions.push(subscription);
}

async function environments(): Promise<Environments | undefined> {
  if (!vscode.workspace.isTrusted) return undefined;
  try {
    const extension = vscode.extensions.getExtension<{ environments?: Environments }>("ms-python.python");
    return (await extension?.activate())?.environments;
  } catch {
    // Another extension's failure is no reason to go without findings.
    return undefined;
  }
}
