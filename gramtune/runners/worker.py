"""A worker process of `pool.WorkerPool`: Beam's SDK harness, tied to the launcher by two pipes.

The launcher holds standard input open for as long as it lives. Standard output carries the
traceback of each failed bundle, as a line of JSON.
"""

import json
import logging
import os
import sys
import threading
from typing import TextIO


class _FailureReporter(logging.Handler):
    def __init__(self, pipe: TextIO) -> None:
        super().__init__(logging.ERROR)
        self._pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Error processing instruction"):
            print(json.dumps(record.getMessage()), file=self._pipe, flush=True)


def _exit_with_launcher() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    threading.Thread(target=_exit_with_launcher, daemon=True).start()
    logging.getLogger().addHandler(_FailureReporter(os.fdopen(os.dup(1), "w")))
    os.dup2(2, 1)

    from apache_beam.runners.worker import sdk_worker_main

    sdk_worker_main.main([])


if __name__ == "__main__":
    main()
