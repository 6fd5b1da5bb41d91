"""How long each workbench page takes on a large project. Label Studio's API is played from memory.

    python -m scripts.benchmarks.pages CORPUS MODEL_DIR [--tasks 100000] [--annotated 2000]

The pool repeats the corpus's sentences, each with a number. A tenth of the annotated tasks have a
second annotation, which lacks one trigger. A MODEL_DIR that has had its round is used again.
"""

import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from eventscout.data.corpus import Document
from ls_backend.services.listing import labelled_counts, proposed_clusters
from ls_backend.settings import Settings
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import by_frequency, only, parser_for, split_of
from tests.support.offline import Offline, form_in
from tests.support.stand_in import StandIn


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("model_dir", type=Path)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--annotated", type=int, default=2000)
    options = parser.parse_args()
    corpus = split_of(options.corpus, "train")
    types = by_frequency(corpus)[:20]
    pool = (
        Document(text=f"{n}. {d.text}") for n, d in enumerate(cycle(corpus[options.annotated :]))
    )
    studio = StandIn(
        [
            *(only(types, d) for d in corpus[: options.annotated]),
            *islice(pool, options.tasks - options.annotated),
        ]
    )
    for own in list(studio.annotations.values())[::10]:
        studio.submit(own["task"], own["result"][1:], who=2)
    backend = Offline(Settings(model_dir=options.model_dir), studio)
    if backend.project.serving is None:
        backend.run()
    cluster = f"clusters/{proposed_clusters(backend.project)[0].id}"
    name = max(sizes := labelled_counts(backend.project), key=sizes.__getitem__)
    own = f"types/{backend.project.state.types[name].id}"
    pages = [
        *(
            "",
            "types",
            own,
            f"{own}/split",
            f"{own}/split?by=sense",
            cluster,
            "search?q=attack",
            "map",
        ),
        *(
            "disputes",
            "second-look",
            "projections",
            "progress",
            "agreement",
            "training",
            "history",
            "export",
        ),
        "types/matches?name=Storm",
    ]
    calls = {f"/{path}": partial(backend.get, path) for path in pages}
    calls["Preview of a promotion"] = partial(
        backend.post, cluster, form_in(backend.get(cluster)), do="promote", name="A"
    )
    calls["Preview of a rename"] = partial(backend.post, own, do="rename", name="A")
    rows = []
    for label, call in calls.items():
        times = []
        for _ in range(3):
            began = time.perf_counter()
            assert call().status_code == 200, label
            times.append(1000 * (time.perf_counter() - began))
        rows.append([label, times[0], min(times)])
    print_table(["Page", "First, ms", "Again, ms"], rows)


if __name__ == "__main__":
    main()
