"""A plain, blocking client that talks to `reproof server` over real stdio and stamps each message as it arrives.

with Client(root) as client:
    client.settle()
    started = client.save("README.md", new_text)
    seconds = client.wait_for_diagnostics("README.md").at - started
"""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

SERVER = (sys.executable, "-P", "-m", "reproof", "server")
PUBLISH = "textDocument/publishDiagnostics"
STATUS = "reproof/status"


class Message(NamedTuple):
    at: float  # time.perf_counter() on arrival
    body: dict


class Client:
    def __init__(self, root, *, command=SERVER, env=None, settings=None, capabilities=None, timeout=120):
        self.root = Path(root).resolve()
        self.settings = settings or {}
        self.capabilities = capabilities or {}
        self.timeout = timeout
        self.diagnostics = {}  # By URI, as of the last message that a wait_for went through.
        self.status = None  # The last reproof/status, likewise.
        self._ids = itertools.count(1)
        self._versions = {}
        self._inbox = queue.SimpleQueue()
        self.started = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, cwd=self.root, env={**os.environ, **(env or {})}, **pipes)
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        self.initialize()
        return self

    def __exit__(self, *_):
        self.close()

    def initialize(self, process_id=None):
        options = {"status": True, "settings": self.settings}
        params = {"processId": process_id or os.getpid(), "rootUri": self.root.as_uri()}
        params |= {"capabilities": self.capabilities, "initializationOptions": options}
        answer = self.request("initialize", params)
        self.notify("initialized", {})
        return answer

    def close(self):
        """Ends the server as an editor that quits abruptly does, and returns its exit code."""
        self.process.stdin.close()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def uri(self, path):
        return (self.root / path).as_uri()

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, body):
        """Sends bytes as they are, or a message."""
        data = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))

    def notify(self, method, params):
        self.send({"method": method, "params": params})

    def request(self, method, params):
        number = next(self._ids)
        self.send({"id": number, "method": method, "params": params})
        return self.wait_for(lambda body: body.get("id") == number and "method" not in body)

    def hover(self, path, line=0, character=0):
        position = {"line": line, "character": character}
        return self.request("textDocument/hover", {"textDocument": {"uri": self.uri(path)}, "position": position})

    def open(self, path):
        self._versions[path] = 1
        text = (self.root / path).read_bytes().decode()
        document = {"uri": self.uri(path), "languageId": "plaintext", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def change(self, path, text):
        self._versions[path] += 1
        document = {"uri": self.uri(path), "version": self._versions[path]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def save(self, path, text):
        """Edits the buffer if the file is open, writes the disk, and returns the moment of didSave."""
        if path in self._versions:
            self.change(path, text)
        (self.root / path).write_bytes(text.encode())
        moment = time.perf_counter()
        self.notify("textDocument/didSave", {"textDocument": {"uri": self.uri(path)}})
        return moment

    def wait_for(self, wanted):
        """Goes through the messages in order of arrival, up to the first wanted one."""
        while message := self._inbox.get(timeout=self.timeout):
            if message.body.get("method") == PUBLISH:
                self.diagnostics[message.body["params"]["uri"]] = message.body["params"]["diagnostics"]
            elif message.body.get("method") == STATUS:
                self.status = message.body["params"]
            if wanted(message.body):
                return message
        raise EOFError("The server closed its output.")

    def wait_for_diagnostics(self, path=None):
        """The next diagnostics for that file, or for any."""
        uri = path and self.uri(path)
        return self.wait_for(lambda body: body.get("method") == PUBLISH and uri in (None, body["params"]["uri"]))

    def wait_until_idle(self):
        """The end of the scans under way. Unlike settle, it causes none."""
        return self.wait_for(lambda body: body.get("method") == STATUS and not body["params"]["scanning"])

    def settle(self):
        """Rescans, and returns once the diagnostics reflect all that was sent."""
        return self.request("workspace/executeCommand", {"command": "reproof.rescan"})

    def processes(self):
        """The ids of the server and of all below it. This and the next two read /proc, so they need Linux."""
        found = [self.process.pid]
        for pid in found:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                found.extend(map(int, children.read_text().split()))
        return found

    def resident_megabytes(self):
        pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in self.processes())
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def cpu_seconds(self):
        threads = [stat for pid in self.processes() for stat in Path(f"/proc/{pid}/task").glob("*/schedstat")]
        return sum(int(stat.read_text().split()[0]) for stat in threads) / 1e9

    def _read(self):
        length = 0
        for line in self.process.stdout:
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                data = self.process.stdout.read(length)
                self._inbox.put(Message(time.perf_counter(), json.loads(data)))
        self._inbox.put(None)
