"""Work in shards, which any process that shares the model folder can take.

A shard is held by a file lock, which ends with its process, so a lost shard is free to run again.
"""

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout


class Shards:
    def __init__(self, folder: Path) -> None:
        self._folder, self._plan = folder, folder / "plan.json"

    @property
    def plan(self) -> list[tuple[int, int]]:
        """Each shard's first and last task. Empty unless somebody is waiting for them."""
        with suppress(FileNotFoundError):
            return [(first, last) for first, last in json.loads(self._plan.read_bytes())]
        return []

    def open(self, plan: Sequence[tuple[int, int]]) -> None:
        """Shards that were done for an earlier plan stay done."""
        self._folder.mkdir(exist_ok=True)
        (scratch := self._plan.with_suffix(".part")).write_text(json.dumps(plan))
        scratch.replace(self._plan)

    def close(self) -> None:
        self._plan.unlink(missing_ok=True)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def undone(self) -> list[tuple[int, int]]:
        return [own for own in self.plan if not self._path(own).exists()]

    def run_one(self, work: Callable[[int, int], object]) -> bool:
        """Whether a shard was free."""
        for shard in self.undone():
            path = self._path(shard)
            with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout=0):
                if not path.exists():
                    (scratch := path.with_suffix(".part")).write_text(json.dumps(work(*shard)))
                    scratch.replace(path)
                    return True
        return False

    def result(self, shard: tuple[int, int]) -> Any:
        return json.loads(self._path(shard).read_bytes())

    def _path(self, shard: tuple[int, int]) -> Path:
        return self._folder / "{}-{}.json".format(*shard)
