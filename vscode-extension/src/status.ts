/** The status bar item: scanning, the counts, and what was not checked. */

import * as vscode from "vscode";

import type { Status } from "./protocol";

export class StatusItem {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);

  constructor() {
    this.item.name = "reproof";
  }

  starting(): void {
    this.set("$(sync~spin) reproof: starting", "Click to see the logs.", "reproof.showLogs");
  }

  stopped(cause: string): void {
    this.set("$(circle-slash) reproof: not running", `${cause}\nClick to try again.`, "reproof.restart");
    this.item.backgroundColor = new vscode.ThemeColor("statusBarItem.errorBackground");
  }

  show(status: Status): void {
    if (!status.folders) {
      this.set("reproof: no project", "Open a project's folder, or a Python file inside one.", "reproof.showLogs");
      return;
    }
    const counts = [count(status.errors, "error"), count(status.warnings, "warning"), count(status.infos, "note")];
    const parts = [...counts, count(status.gapCount, "coverage gap")].filter(Boolean);
    const text = status.scanning ? "$(sync~spin) reproof: scanning" : `reproof: ${parts.join(", ") || "nothing found"}`;
    // A plain string, unlike Markdown, cannot turn a file's name into a link.
    const gaps = status.gaps.map((gap) => `Not checked: ${gap.path ? `${gap.path}: ` : ""}${gap.reason}`);
    this.set(text, [...gaps, "Click to see the report."].join("\n"), "reproof.showReport");
  }

  dispose(): void {
    this.item.dispose();
  }

  private set(text: string, tooltip: string, command: string): void {
    Object.assign(this.item, { text, tooltip, command, backgroundColor: undefined });
    this.item.show();
  }
}

function count(number: number, noun: string): string {
  return number ? `${number} ${noun}${number === 1 ? "" : "s"}` : "";
}
