"""An encoder in 8-bit arithmetic under ONNX Runtime, which doubles its speed on a CPU."""

import logging
import os
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path

from eventscout.arrays import Array

EXPORTS_KEPT = 6


class Int8:
    """It reads one window at a time. Activations are scaled by their batch, so only then does a
    text get the same vectors in training and in serving. It also saves all padding."""

    def __init__(self, layers: torch.nn.Module, fingerprint: str, example: list[int]) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = (
            "1"  # It reports home unless told so before its import.
        )
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        path = user_cache_path("eventscout") / "int8" / f"{fingerprint}.onnx"
        try:
            self._session = onnxruntime.InferenceSession(path, options)
        except Exception:  # ONNX Runtime's errors for a missing or damaged file share no base.
            _export(layers, example, path)
            self._session = onnxruntime.InferenceSession(path, options)
        with suppress(OSError):
            path.touch()  # The exports that were used last are kept.

    def __call__(self, pieces: list[int]) -> Array:
        """[pieces, width]. Several threads can call this at once."""
        return self._session.run(None, {"ids": np.array([pieces], dtype=np.int64)})[0][0]


def _export(layers: torch.nn.Module, example: list[int], path: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        whole, small = Path(scratch, "whole.onnx"), Path(scratch, "small.onnx")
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
        small.replace(path)
    for old in sorted(path.parent.glob("*.onnx"), key=lambda p: -p.stat().st_mtime)[EXPORTS_KEPT:]:
        old.unlink(missing_ok=True)
