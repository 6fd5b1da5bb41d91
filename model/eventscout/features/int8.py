"""An encoder in 8-bit arithmetic under ONNX Runtime, which doubles its speed on a CPU."""

import logging
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path

from eventscout.arrays import Array

EXPORTS_KEPT = 6
SLOW_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]
"""Their kernels are slower than the operators that they replace, by a fifth of the whole."""


def cached_file(name: str) -> Path:
    return user_cache_path("eventscout") / "int8" / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write a cached file. Of its kind, only those that were used last are kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        Path(scratch, path.name).replace(path)
    alike = sorted(path.parent.glob(f"*{path.suffix}"), key=lambda own: -own.stat().st_mtime)
    for old in alike[EXPORTS_KEPT:]:
        old.unlink(missing_ok=True)


class Int8:
    """It reads one window at a time. Activations are scaled by their batch, so only then does a
    text get the same vectors in training and in serving. It also saves all padding."""

    def __init__(
        self, layers: Callable[[], torch.nn.Module], fingerprint: str, example: list[int]
    ) -> None:
        # It reports home unless told so before its import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options, path = onnxruntime.SessionOptions(), cached_file(f"{fingerprint}.onnx")
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        load = partial(
            onnxruntime.InferenceSession, path, options, disabled_optimizers=SLOW_FUSIONS
        )
        try:
            self._session = load()
        except Exception:  # ONNX Runtime's errors for a missing or damaged file share no base.
            _export(layers(), example, path)
            self._session = load()
        with suppress(OSError):
            path.touch()

    def __call__(self, pieces: list[int]) -> Array:
        """[pieces, width]. Several threads can call this at once."""
        return self._session.run(None, {"ids": np.array([pieces], dtype=np.int64)})[0][0]


def _export(layers: torch.nn.Module, example: list[int], path: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    with replacing(path) as small, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        whole = small.with_name("whole.onnx")
        torch.onnx.export(
            layers,
            (torch.tensor([example]),),
            whole,
            input_names=["ids"],
            dynamic_axes={"ids": {1: "pieces"}},
            dynamo=False,
        )
        logging.disable(logging.WARNING)
        try:
            # The reduced range keeps sums from saturating on processors without VNNI.
            quantize_dynamic(whole, small, ["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
