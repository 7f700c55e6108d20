/** Chooses the server: the setting, the selected Python environment, PATH, and last the extension's own copy. */

import { homedir } from "node:os";
import path from "node:path";

import { excluding, onPath, type Program, run, type RunOptions } from "./programs";

/** Why no server can start. The remedy decides which button the message gets. */
export class StartError extends Error {
  constructor(
    message: string,
    readonly remedy: "setting" | "python" | "retry",
  ) {
    super(message);
  }
}

export interface Surroundings {
  readonly trusted: boolean;
  readonly folders: readonly string[];
  /** The value of `reproof.path`. */
  readonly setting: string;
  readonly selectedPython: () => Promise<string | undefined>;
  readonly env: NodeJS.ProcessEnv;
  /** A folder of the extension's own, so that no probe runs inside the project. */
  readonly storage: string;
  readonly ownCopy: (options: RunOptions, preferredPython: string | undefined) => Promise<Program>;
}

export interface Server {
  readonly program: Program;
  readonly options: RunOptions;
  readonly origin: "reproof.path" | "the selected Python environment" | "PATH" | "the extension's own copy";
}

export async function findServer(around: Surroundings): Promise<Server> {
  const env = around.trusted ? around.env : excluding(around.folders, around.env);
  const options = { cwd: around.storage, env };
  if (around.setting) {
    return { program: await fromSetting(around, options), options, origin: "reproof.path" };
  }
  const python = around.trusted ? await around.selectedPython() : undefined;
  // -P keeps the working directory out of the import path.
  const inEnvironment = python ? { file: python, args: ["-P", "-m", "reproof"] } : undefined;
  if (inEnvironment && (await isReproof(inEnvironment, options))) {
    return { program: inEnvironment, options, origin: "the selected Python environment" };
  }
  const installed = onPath("reproof", env);
  if (installed && (await isReproof(installed, options))) {
    return { program: installed, options, origin: "PATH" };
  }
  return { program: await around.ownCopy(options, python), options, origin: "the extension's own copy" };
}

/** Resolves a path from the settings: `~`, `${workspaceFolder}`, a relative path, or a bare name on PATH. */
export function expand(setting: string, folder: string | undefined, env: NodeJS.ProcessEnv): string | undefined {
  const file = setting.replace(/^~(?=[\\/])/, homedir).replace(/^\$\{workspaceFolder\}/, ".");
  if (path.isAbsolute(file)) {
    return file;
  }
  if (path.basename(file) === file) {
    return onPath(path.basename(file, ".exe"), env)?.file;
  }
  return folder === undefined ? undefined : path.resolve(folder, file);
}

async function fromSetting(around: Surroundings, options: RunOptions): Promise<Program> {
  const file = expand(around.setting, around.trusted ? around.folders[0] : undefined, options.env);
  if (file === undefined || !(await isReproof({ file, args: [] }, options))) {
    const cause = file !== undefined || around.trusted ? "is not a reproof that starts" : "needs a trusted workspace";
    throw new StartError(`The setting reproof.path names "${around.setting}", which ${cause}.`, "setting");
  }
  return { file, args: [] };
}

async function isReproof(program: Program, options: RunOptions): Promise<boolean> {
  const { ok, output } = await run(program, ["--version"], options);
  return ok && /^reproof \d/m.test(output);
}
