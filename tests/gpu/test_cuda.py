"""The CUDA path. These are the only tests that may skip in CI."""

import pytest
import torch

from eventscout.data.corpus import types_in
from eventscout.data.metrics import evaluate
from eventscout.data.schema import Schema
from eventscout.features.encoder import Encoder, unpack
from eventscout.features.table import TokenTable
from eventscout.settings import DEFAULT_ENCODER, Settings, Tuning
from eventscout.training.finetune import finetune
from eventscout.training.round import train
from ls_backend.demo.corpus import fully_labelled

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DOCUMENTS, TYPES = fully_labelled(), types_in(fully_labelled())


def tune(scratch, documents=DOCUMENTS[:340], progress=lambda *_: None, **tuning):
    options = {
        "schema": Schema.of(TYPES),
        "settings": Settings(),
        "tuning": Tuning(epochs=3, **tuning),
    }
    return finetune(documents, DEFAULT_ENCODER, scratch=scratch, progress=progress, **options)


def test_a_cpu_server_gets_the_vectors_that_a_gpu_worker_trained_on(monkeypatch):
    texts, worker = [document.text for document in DOCUMENTS], Encoder(DEFAULT_ENCODER)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    server = Encoder(DEFAULT_ENCODER, None, worker.arithmetic)
    assert (worker.device.type, server.device.type) == ("cuda", "cpu")
    one, other = (unpack(TokenTable(texts, own, ["en"]).context) for own in (worker, server))
    assert (one * other).sum(-1).min() > 0.9999


def test_the_papers_network_is_tuned_on_the_device(tmp_path):
    options = {"schema": Schema.of(TYPES), "settings": Settings.published(), "scratch": tmp_path}
    folder = finetune(DOCUMENTS[:100], DEFAULT_ENCODER, tuning=Tuning(epochs=1), **options)
    tuned = Encoder(str(folder))
    assert tuned.fingerprint != Encoder(DEFAULT_ENCODER).fingerprint
    assert all(weights.isfinite().all() for weights in tuned.layers.parameters())


@pytest.mark.parametrize("bfloat16", [True, False])
def test_fine_tuning_in_mixed_precision_resumes_and_learns(tmp_path, monkeypatch, bfloat16):
    def stop(stage, done, total):
        if stage == "fine-tuning" and done > total / 2:
            raise KeyboardInterrupt

    if not bfloat16:
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    with pytest.raises(KeyboardInterrupt):
        tune(tmp_path, progress=stop)
    encoder = Encoder(str(tune(tmp_path)), {})
    assert encoder.fingerprint != Encoder(DEFAULT_ENCODER).fingerprint
    predicted = train(DOCUMENTS[:340], encoder, schema=Schema.of(TYPES)).pipeline.predict(
        document.text for document in DOCUMENTS[340:]
    )
    assert evaluate(zip(DOCUMENTS[340:], predicted, strict=True)).classification.f1 > 75


def test_it_goes_on_in_smaller_passes_when_the_card_is_full(tmp_path, caplog):
    def squeeze(stage, done, total):
        if (stage, done) == ("fine-tuning", 1):
            torch.cuda.empty_cache()
            room = torch.cuda.memory_reserved() + 300 * 2**20
            torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])

    try:
        assert tune(tmp_path, progress=squeeze, batch_size=256).is_dir()
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "Out of memory" in caplog.text
