"""One rank of one run of the checks: `python -m verl_platforms.conformance.rank FOLDER CHECK...`.

It adds a line to its file after each check, so that the report can say which one crashed or hung.
"""

import json
import os
import sys
import traceback
from pathlib import Path

import torch
from verl.utils.distributed import initialize_global_process_group

from verl_platforms.conformance import checks
from verl_platforms.log import describe


def main(folder: Path, names: list[str]) -> int:
    def record(verdict: str, text: str) -> None:
        with (folder / f"results-{os.environ['RANK']}").open("a") as results:
            print(json.dumps([verdict, text]), file=results)

    try:
        initialize_global_process_group()
        for name in names:
            try:
                result = "passed", getattr(checks, name)(folder)
            except checks.NotPossible as reason:
                result = "skipped", str(reason)
            record(*result)
            torch.distributed.barrier()
    except Exception as error:
        traceback.print_exc()
        record("FAILED", str(error) if isinstance(error, checks.Failure) else describe(error))
        return 1
    return 0


if __name__ == "__main__":
    status = main(Path(sys.argv[1]), sys.argv[2:])
    sys.stderr.flush()
    # After a failure, a runtime's own clean-up may wait for the other rank for ever.
    os._exit(status)
