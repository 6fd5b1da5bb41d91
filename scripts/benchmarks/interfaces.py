"""The same texts through each interface, from the start of its process to the last event.

    python -m scripts.benchmarks.interfaces CORPUS MODEL [--texts 10000]

MODEL is trained on 1,000 of the corpus's texts if it does not exist.
"""

import json
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

import eventscout
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import parser_for, split_of
from tests.support.needs import answers, eventually, free_port

COMMAND = [sys.executable, "-m", "ls_backend"]
READ = "import sys, eventscout; _, model, file = sys.argv; texts = eventscout.read(file)\n"
PYTHON = READ + "list(eventscout.load(model).pipe(texts))"
SPACY = READ + (
    "import spacy; nlp = spacy.blank('en'); nlp.add_pipe('eventscout', config={'model': model})\n"
    "list(nlp.pipe(own.text for own in texts))"
)


def timed(*command: str | Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def over_http(model: Path, texts: list[str]) -> tuple[float, float]:
    """With the server's start, and for the request again."""
    began, port = time.perf_counter(), free_port()
    url, ends = f"http://127.0.0.1:{port}", []
    command = [*COMMAND, "serve", "--model", str(model), "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | {"BASIC_AUTH_PASS": "word"}) as server:
        try:
            eventually(lambda: answers(url))
            with httpx.Client(auth=("eventscout", "word"), timeout=600) as client:
                for _ in range(2):
                    client.post(f"{url}/extract", json={"texts": texts}).raise_for_status()
                    ends.append(time.perf_counter())
        finally:
            server.terminate()
    return ends[0] - began, ends[1] - ends[0]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--texts", type=int, default=10_000)
    options = parser.parse_args()
    corpus, model = split_of(options.corpus, "train"), options.model
    if not model.exists():
        eventscout.train(corpus[:1000], model)
    many = [f"{n} {own.text}" for n, own in enumerate(islice(cycle(corpus), options.texts))]
    inputs = {
        "One sentence": many[:1],
        f"{len(many):,} sentences": many,
        "150,000 characters": [" ".join(many)[:150_000]],
    }
    rows = []
    with TemporaryDirectory() as folder:
        file = Path(folder, "texts.jsonl")
        for name, texts in inputs.items():
            file.write_text("\n".join(json.dumps({"text": text}) for text in texts))
            predict = [*COMMAND, "predict", model, file]
            scripts = ([sys.executable, "-c", own, model, file] for own in (PYTHON, SPACY))
            commands = predict, [*predict, "--format", "html"], *scripts
            rows.append((name, *(timed(*own) for own in commands), *over_http(model, texts)))
    print_table(
        ("Seconds", "`predict`", "As HTML", "Python", "spaCy", "HTTP", "HTTP, once started"), rows
    )


if __name__ == "__main__":
    main()
