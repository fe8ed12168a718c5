"""Runs functions, each in a process of its own in which verl has never been imported.

Importing verl's dependencies takes seconds, so the server does that once and then forks. With an argument,
it runs that one request and preloads nothing.
"""

import gc
import importlib
import json
import os
import signal
import sys
import traceback
from pathlib import Path

PRELOADED = ["torch", "ray", "tensordict", "transformers", "peft", "datasets", "hydra", "accelerate"]


def answer(request):
    signal.alarm(request["seconds"])
    log = os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.path[:0] = request["path"]
    importlib.invalidate_caches()
    assert "verl" not in sys.modules

    scope = {}
    exec(request["setup"], {})
    exec(compile(request["source"], request["file"], "exec"), scope)
    Path(request["result"]).write_text(json.dumps(scope[request["name"]](*request["arguments"])))


def serve():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    gc.set_threshold(200_000)
    for module in PRELOADED:
        importlib.import_module(module)
    # A collection in a child would otherwise visit, and so copy, all that is loaded.
    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=replies, flush=True)
            continue
        status = 0
        try:
            answer(json.loads(line))
        except BaseException:
            traceback.print_exc()
            status = 1
        sys.stdout.flush()
        os._exit(status)


if __name__ == "__main__":
    if sys.argv[1:]:
        answer(json.loads(sys.argv[1]))
    else:
        serve()
