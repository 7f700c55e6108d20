/** The order in which the server is looked for, and the messages when there is none, with real child processes. */

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";

import { findServer, type Surroundings } from "../src/discovery";
import { type Installation, ownCopy } from "../src/install";
import { splitCommand } from "../src/programs";
import { provided } from "./workbench";

/** This Python has reproof installed. */
const PYTHON = provided("TEST_PYTHON");

function newFolder(): string {
  return mkdtempSync(path.join(provided("TEST_FOLDER"), "case-"));
}

/** A program that leaves `<file>.ran` behind when it is started. */
function script(file: string, body = `exec "${PYTHON}" -P -m reproof "$@"`): string {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, `#!/bin/sh\n: > "$0.ran"\n${body}\n`, { mode: 0o755 });
  return file;
}

function surroundings(given: Partial<Surroundings>): Surroundings {
  return {
    trusted: true,
    folders: [],
    setting: "",
    selectedPython: () => Promise.resolve(undefined),
    env: {},
    storage: newFolder(),
    ownCopy: () => Promise.resolve({ file: "own", args: [] }),
    ...given,
  };
}

describe("finding the server", () => {
  it("prefers the setting, then the selected Python, then PATH, then its own copy", async () => {
    const env = { PATH: path.dirname(script(path.join(newFolder(), "reproof"))) };
    const selectedPython = () => Promise.resolve(PYTHON);
    const setting = script(path.join(newFolder(), "chosen"));
    const offers = [{ setting, selectedPython, env }, { selectedPython, env }, { env }, {}];
    const found = await Promise.all(offers.map((offer) => findServer(surroundings(offer))));
    assert.deepEqual(
      found.map((server) => server.program.file),
      [setting, PYTHON, path.join(env.PATH, "reproof"), "own"],
    );
  });

  it("passes over a Python without reproof and a broken program on PATH", async () => {
    const python = script(path.join(newFolder(), "python"), "exit 1");
    const env = { PATH: path.dirname(script(path.join(newFolder(), "reproof"), "echo something else")) };
    const server = await findServer(surroundings({ selectedPython: () => Promise.resolve(python), env }));
    assert.equal(server.program.file, "own");
  });

  it("resolves the setting against the workspace", async () => {
    const workspace = newFolder();
    const file = script(path.join(workspace, ".venv/bin/reproof"));
    for (const setting of [".venv/bin/reproof", "${workspaceFolder}/.venv/bin/reproof"]) {
      assert.equal((await findServer(surroundings({ folders: [workspace], setting }))).program.file, file);
    }
  });

  it("reports a wrong setting and does not fall back", async () => {
    const wrong = surroundings({ setting: path.join(newFolder(), "absent") });
    await assert.rejects(findServer(wrong), { remedy: "setting", message: /absent/ });
  });

  it("starts nothing from an untrusted workspace", async () => {
    const workspace = newFolder();
    const programs = ["reproof", "python"].map((name) => script(path.join(workspace, ".venv/bin", name)));
    const untrusted = surroundings({
      trusted: false,
      folders: [workspace],
      selectedPython: () => Promise.resolve(programs[1]),
      env: { PATH: path.join(workspace, ".venv/bin"), PYTHONPATH: workspace },
    });
    const server = await findServer(untrusted);
    assert.equal(server.program.file, "own");
    assert.deepEqual(server.options.env, { PATH: "", PYTHONPATH: undefined, PYTHONHOME: undefined });
    await assert.rejects(findServer({ ...untrusted, setting: ".venv/bin/reproof" }), /needs a trusted workspace/);
    assert.deepEqual(
      programs.filter((file) => existsSync(`${file}.ran`)),
      [],
    );
  });
});

describe("installing the extension's own copy", () => {
  function installation(env: NodeJS.ProcessEnv): Installation {
    const wheel = provided("WHEEL");
    const withProgress: Installation["withProgress"] = (work) => work(() => undefined, new AbortController().signal);
    return { wheel, preferredPython: undefined, options: { cwd: newFolder(), env }, log: () => undefined, withProgress };
  }

  it("asks for Python 3.11 when there is only an older one", async () => {
    const job = installation({ PATH: path.dirname(script(path.join(newFolder(), "python3"), "exit 1")) });
    await assert.rejects(ownCopy(job), { remedy: "python", message: /needs Python 3\.11 or later/ });
  });

  it("names python3-venv when Python cannot make an environment", async () => {
    const python = script(path.join(newFolder(), "python3"), 'test "$3" != venv');
    await assert.rejects(ownCopy(installation({ PATH: path.dirname(python) })), /python3-venv/);
  });

  it("says that it needs the network when no index answers, and leaves nothing behind", async () => {
    const bin = newFolder();
    symlinkSync(PYTHON, path.join(bin, "python3"));
    const job = installation({ PATH: bin, PIP_NO_INDEX: "1", PIP_CONFIG_FILE: "/dev/null" });
    await assert.rejects(ownCopy(job), { remedy: "retry", message: /needs the network once/ });
    assert.deepEqual(readdirSync(job.options.cwd), []);
  });
});

it("splits a typed command at spaces outside quotes", () => {
  assert.deepEqual(splitCommand(` python  src\\a.py --name="a b" 'c "d"' "" `), [
    "python",
    "src\\a.py",
    "--name=a b",
    'c "d"',
    "",
  ]);
});
