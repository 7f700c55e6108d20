"""The worker's loop. It ends when the server closes its pipes, or dies."""

from __future__ import annotations

import contextlib
import os
import pickle
import traceback

from reproof.lsp import stdio
from reproof.lsp.worker.messages import Answer, Event
from reproof.model.errors import ReproofError, cause_of


def main() -> None:
    incoming, outgoing = stdio.claim()
    if hasattr(os, "register_at_fork"):
        # A forked reader that kept the pipes would hide this process's death from the server.
        os.register_at_fork(after_in_child=lambda: stdio.disconnect(incoming.fileno(), outgoing.fileno()))

    def send(message: Event | Answer) -> None:
        try:
            outgoing.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            outgoing.flush()
        except OSError:
            stdio.disconnect(outgoing.fileno())
            raise SystemExit from None

    from reproof.lsp.worker.jobs import Jobs

    jobs = Jobs(lambda value: send(Event(value)))
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            job = pickle.load(incoming)
            if isinstance(job, str):
                # A folder's path, from a server that is still starting and expects no answer.
                jobs.warm_up(job)
                continue
            try:
                send(Answer(jobs.run(job)))
            except ReproofError as error:
                send(Answer(error=str(error)))
            except Exception as error:
                traceback.print_exc()
                send(Answer(error=f"an internal error, which the log shows: {cause_of(error)}"))
            jobs.tidy_up()


if __name__ == "__main__":
    main()
