/** Finding and running programs. Nothing here needs VS Code, so plain Node can test it. */

import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import path from "node:path";

/** A program and the arguments that come before a subcommand. */
export interface Program {
  readonly file: string;
  readonly args: readonly string[];
}

export interface RunOptions {
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  readonly timeout?: number;
  readonly signal?: AbortSignal;
}

export interface Outcome {
  readonly ok: boolean;
  readonly output: string;
}

export const WINDOWS = process.platform === "win32";

export function run(program: Program, args: readonly string[], options: RunOptions): Promise<Outcome> {
  return new Promise((resolve) => {
    const settings = { timeout: 60_000, windowsHide: true, maxBuffer: 64 << 20, ...options };
    const child = execFile(program.file, [...program.args, ...args], settings, (error, stdout, stderr) => {
      resolve({ ok: !error, output: (stdout + stderr).trim() || (error?.message ?? "") });
    });
    child.stdin?.end();
  });
}

/** The first program of that name on the given environment's PATH. */
export function onPath(name: string, env: NodeJS.ProcessEnv): Program | undefined {
  const candidates = searchFolders(env).map((folder) => path.join(folder, WINDOWS ? `${name}.exe` : name));
  const file = candidates.find(isExecutable);
  return file === undefined ? undefined : { file, args: [] };
}

/** The environment without any way to reach programs or modules inside the given folders. */
export function excluding(folders: readonly string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const outside = searchFolders(env).filter((entry) => !folders.some((folder) => isInside(entry, folder)));
  return { ...withSearchFolders(env, outside), PYTHONPATH: undefined, PYTHONHOME: undefined };
}

export function withSearchFolders(env: NodeJS.ProcessEnv, folders: readonly string[]): NodeJS.ProcessEnv {
  return { ...env, [pathKey(env)]: folders.join(path.delimiter) };
}

/** A relative entry would mean a different folder for each working directory, so it does not count. */
export function searchFolders(env: NodeJS.ProcessEnv): string[] {
  return (env[pathKey(env)] ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
}

/** Splits a typed command at spaces outside quotes. Backslashes stay, since they separate Windows paths. */
export function splitCommand(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** Windows spells the variable "Path". */
export function pathKey(env: NodeJS.ProcessEnv): string {
  return (WINDOWS ? Object.keys(env).find((key) => key.toUpperCase() === "PATH") : undefined) ?? "PATH";
}

function isInside(file: string, folder: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
