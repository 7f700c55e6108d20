// Builds the .vsix: the bundled client, and a wheel of the server from the same checkout.
// Usage: node scripts/package.mjs [OUTPUT]

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import process from "node:process";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = path.dirname(import.meta.dirname);
const repository = path.dirname(extension);
const windows = process.platform === "win32";
const output = path.resolve(process.argv[2] ?? path.join(repository, "reproof.vsix"));

/** The system's Python may have no pip of its own, but an environment made from it has. */
function buildWheel(scratch, destination) {
  const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
  run(process.env.PYTHON ?? (windows ? "python" : "python3"), "-m", "venv", scratch);
  const python = path.join(scratch, windows ? "Scripts" : "bin", "python");
  const flags = ["--quiet", "--no-deps", "--ignore-requires-python", "--disable-pip-version-check"];
  run(python, "-m", "pip", "wheel", ...flags, "--wheel-dir", destination, repository);
  return readdirSync(destination).find((name) => name.endsWith(".whl"));
}

/** VS Code's page for an extension loads no image from the extension's files, so they go into the text. */
function readmeWithImages() {
  return readFileSync(path.join(extension, "README.md"), "utf8").replace(
    /\]\(([^)]+\.png)\)/g,
    (_, image) => `](data:image/png;base64,${readFileSync(path.join(extension, image), "base64")})`,
  );
}

const scratch = mkdtempSync(path.join(tmpdir(), "reproof-vsix-"));
try {
  const stage = path.join(scratch, "extension");
  const dist = path.join(stage, "dist");
  await build({
    entryPoints: [path.join(extension, "src/extension.ts")],
    outdir: dist,
    bundle: true,
    minify: true,
    platform: "node",
    target: "node20",
    external: ["vscode"],
  });
  const wheel = buildWheel(path.join(scratch, "venv"), dist);

  // The extension carries the server, so it takes the server's version.
  const manifest = JSON.parse(readFileSync(path.join(extension, "package.json"), "utf8"));
  manifest.version = /\d+\.\d+\.\d+/.exec(wheel)[0];
  writeFileSync(path.join(stage, "package.json"), JSON.stringify(manifest, null, 2));
  for (const name of ["icon.png", "../LICENSE"]) {
    cpSync(path.join(extension, name), path.join(stage, path.basename(name)));
  }
  writeFileSync(path.join(stage, "README.md"), readmeWithImages());
  writeFileSync(path.join(stage, ".vscodeignore"), "");
  await createVSIX({
    cwd: stage,
    packagePath: output,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
