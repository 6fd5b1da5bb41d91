"""One whole round on a corpus file, with Label Studio's API played from memory.

python -m scripts.benchmarks.offline FILE MODEL_DIR

Prints its seconds and its peak bytes of memory, which include the stand-in's copy of the tasks.
"""

import json
import resource
import sys
import time
from pathlib import Path

from ls_backend.backend import Backend
from ls_backend.files.read import read_documents
from ls_backend.rounds.round import run_round
from ls_backend.settings import Settings
from tests.support.stand_in import StandIn


def main() -> None:
    backend = Backend(Settings(model_dir=Path(sys.argv[2])))
    backend.studio = StandIn(read_documents(Path(sys.argv[1])))
    backend.encoder()
    began = time.perf_counter()
    run_round(backend, 1, forced=False, progress=lambda *_: None)
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([time.perf_counter() - began, peak]))


if __name__ == "__main__":
    main()
