"""`POST /extract`: texts in, and corpus lines out."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from flask import Flask, Response, abort, request
from pydantic import BaseModel, Field

from eventscout.data.corpus import LONGEST_TEXT, Document
from eventscout.data.formats.writers.text import corpus_lines
from eventscout.data.tokens import chunks

if TYPE_CHECKING:
    from eventscout.api import Extractor

MOST_TEXTS, MOST_CHARACTERS = 10_000, 5_000_000
CHARACTERS_PER_TURN = 60_000
"""A long request lets others use the model after each batch of this size."""
MOST_WAITING = 8


class Extraction(BaseModel):
    texts: list[str]
    project: int | None = Field(default=None, ge=0, lt=2**31)


def add_extraction(
    app: Flask,
    extractor_for: Callable[[int | None], "Extractor"],
    turn: AbstractContextManager[object],
) -> None:
    """`turn` is held while a model runs."""
    waiting = threading.Semaphore(MOST_WAITING)

    @app.post("/extract")
    def extract() -> Response:
        body = Extraction.model_validate_json(request.data)
        sizes = list(map(len, body.texts))
        if (
            len(sizes) > MOST_TEXTS
            or sum(sizes) > MOST_CHARACTERS
            or max(sizes, default=0) > LONGEST_TEXT
        ):
            abort(
                413,
                f"Send at most {MOST_TEXTS:,} texts, of {LONGEST_TEXT:,} "
                f"characters each and {MOST_CHARACTERS:,} in all.",
            )
        if not waiting.acquire(blocking=False):
            abort(503, "Too many requests are waiting: try again in a moment.")
        try:
            extractor, lines = extractor_for(body.project), list[str]()
            for texts in chunks(body.texts, CHARACTERS_PER_TURN):
                with turn:
                    documents = [
                        Document(id=str(n), text=text)
                        for n, text in enumerate(texts, len(lines) + 1)
                    ]
                    lines += corpus_lines(extractor.pipe(documents))
                time.sleep(0)
        finally:
            waiting.release()
        return Response("".join(lines), mimetype="application/jsonl")
