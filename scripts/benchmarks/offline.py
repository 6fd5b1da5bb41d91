"""One whole round on a corpus file, with Label Studio's API played from memory.

python -m scripts.benchmarks.offline FILE MODEL_DIR

Prints its seconds and its peak bytes of memory, which include the stand-in's copy of the tasks.
"""

import json
import resource
import sys
import time
from pathlib import Path

from eventscout.data.formats.read import read_documents
from ls_backend.settings import Settings
from tests.support.offline import Offline
from tests.support.stand_in import StandIn


def main() -> None:
    backend = Offline(
        Settings(model_dir=Path(sys.argv[2])), StandIn(read_documents(Path(sys.argv[1])))
    )
    backend.models.encoder()
    began = time.perf_counter()
    backend.run()
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([time.perf_counter() - began, peak]))


if __name__ == "__main__":
    main()
