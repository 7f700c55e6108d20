/** Installs the wheel that the extension carries into a private environment, once for each wheel. */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdtemp, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import path from "node:path";

import { StartError } from "./discovery";
import { onPath, type Program, run, type RunOptions, WINDOWS } from "./programs";

const PYTHON_NAMES = ["python3", "python", "py", "python3.15", "python3.14", "python3.13", "python3.12", "python3.11"];
const NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))";
const PREFIX = "server-";
const MINUTE = 60_000;
const WEEK = 7 * 24 * 60 * MINUTE;

export interface Installation {
  readonly wheel: string;
  readonly preferredPython: string | undefined;
  /** Environments are made in `options.cwd`. */
  readonly options: RunOptions;
  readonly log: (text: string) => void;
  readonly withProgress: (work: (step: (name: string) => void, signal: AbortSignal) => Promise<void>) => Thenable<void>;
}

export async function ownCopy(job: Installation): Promise<Program> {
  const digest = createHash("sha256").update(await readFile(job.wheel));
  const home = path.join(job.options.cwd, PREFIX + digest.digest("hex").slice(0, 12));
  const program = { file: pythonIn(home).file, args: ["-I", "-m", "reproof"] };
  // An environment stops working when the Python that made it is upgraded or removed.
  if (existsSync(home) && !(await run(program, ["--version"], job.options)).ok) {
    await remove(home);
  }
  if (!existsSync(home)) {
    await job.withProgress((step, signal) => install({ ...job, options: { ...job.options, signal } }, home, step));
    await removeOldCopies(home);
  }
  return program;
}

/** Builds beside the final folder and renames, so a second window or a crash never meets half an environment. */
async function install(job: Installation, home: string, step: (name: string) => void): Promise<void> {
  const draft = await mkdtemp(`${home}-`);
  try {
    step("making a private Python environment");
    await makeEnvironment(job, draft);
    step("downloading its libraries");
    await installWheel(job, draft);
    await rename(draft, home).catch((error: unknown) => {
      if (!existsSync(home)) throw error;
    });
  } catch (error) {
    throw job.options.signal?.aborted ? new StartError("Installing the server was cancelled.", "retry") : error;
  } finally {
    await remove(draft);
  }
}

async function makeEnvironment(job: Installation, folder: string): Promise<void> {
  const preferred = job.preferredPython === undefined ? undefined : { file: job.preferredPython, args: [] };
  let lacksVenv: string | undefined;
  for (const python of [preferred, ...PYTHON_NAMES.map((name) => onPath(name, job.options.env))]) {
    if (!python || !(await run(python, ["-I", "-c", NEW_ENOUGH], job.options)).ok) continue;
    const made = await run(python, ["-I", "-m", "venv", "--clear", folder], { ...job.options, timeout: 5 * MINUTE });
    if (made.ok) return;
    job.log(`${python.file} -m venv: ${made.output}`);
    lacksVenv ??= python.file;
  }
  throw new StartError(
    lacksVenv === undefined
      ? "reproof needs Python 3.11 or later, and found none. Install one, then try again."
      : `${lacksVenv} cannot make a virtual environment. On Debian and Ubuntu, install python3-venv, then try again.`,
    lacksVenv === undefined ? "python" : "retry",
  );
}

async function installWheel(job: Installation, folder: string): Promise<void> {
  const pip = ["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input", "--retries", "2", job.wheel];
  const { ok, output } = await run(pythonIn(folder), pip, { ...job.options, timeout: 15 * MINUTE });
  job.log(output);
  if (ok) return;
  const offline = /Retrying|ConnectionError|ProxyError|SSLError|timed out|from versions: none/.test(output);
  throw new StartError(
    offline
      ? "reproof needs the network once, to download its libraries. Connect and try again, or install reproof yourself and set reproof.path."
      : `pip could not install reproof: ${output.split("\n").at(-1) ?? ""}`,
    "retry",
  );
}

/** A recent copy may still serve a window that has not been reloaded since the update, so it stays for now. */
async function removeOldCopies(home: string): Promise<void> {
  const storage = path.dirname(home);
  for (const name of await readdir(storage)) {
    const folder = path.join(storage, name);
    if (name.startsWith(PREFIX) && folder !== home) {
      await stat(folder)
        .then(({ mtimeMs }) => (Date.now() - mtimeMs > WEEK ? remove(folder) : undefined))
        .catch(() => undefined);
    }
  }
}

function pythonIn(environment: string): Program {
  return { file: path.join(environment, WINDOWS ? "Scripts/python.exe" : "bin/python"), args: [] };
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true });
}
