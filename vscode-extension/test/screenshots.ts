/** Takes the pictures in docs/images from a copy of the example project. docs/editors.md has the command. */

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { Workbench } from "./workbench";

const DOCS = path.join(__dirname, "../../docs");

async function main(home: string): Promise<void> {
  const project = path.join(home, "example");
  cpSync(path.join(DOCS, "example"), project, { recursive: true });
  execFileSync("git", ["init", "--quiet"], { cwd: project });
  const code = await Workbench.open(home, project, ["--disable-workspace-trust"]);
  const take = async (name: string) => {
    // Menus and hovers fade in.
    await code.page.waitForTimeout(1000);
    await code.page.screenshot({ path: path.join(DOCS, "images", `${name}.png`) });
  };
  try {
    await code.firstStatus();
    await code.command("Notifications: Clear All Notifications");
    await code.openFile("pyproject.toml", 1);
    await code.command("View: Focus Problems");
    await code.see(".markers-panel .monaco-list-row", "RC600");
    await take("problems");

    await (await code.see(".markers-panel .monaco-list-row", /RC600.*\[Ln/)).dblclick();
    await code.command("View: Toggle Panel Visibility");
    await code.hover("Next action");
    await take("hover");

    await code.page.keyboard.press("Escape");
    await code.openFile(".gitignore", readFileSync(path.join(project, ".gitignore"), "utf8").trimEnd().split("\n").length);
    await code.quickFixes();
    await take("quick-fix");
  } finally {
    await code.close();
  }
}

const home = mkdtempSync(path.join(tmpdir(), "reproof-"));
void main(home).finally(() => {
  rmSync(home, { recursive: true, force: true });
});
