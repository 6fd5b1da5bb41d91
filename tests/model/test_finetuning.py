import shutil

import pytest
import torch

from eventscout.data.corpus import Document, types_in
from eventscout.data.folds import is_held_out
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError
from eventscout.features.encoder import Encoder
from eventscout.features.space import Space, Vectors
from eventscout.features.table import TokenTable
from eventscout.settings import Settings, Tuning
from eventscout.training.finetune import finetune
from ls_backend.demo.corpus import fully_labelled

DOCUMENTS = fully_labelled()[:120]


class Interrupted(Exception):
    pass


@pytest.fixture(autouse=True)
def one_thread():
    """Threads add in no fixed order, so two runs would differ in their last bits."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def tune(tiny_encoder_folder, tmp_path):
    def run(documents=DOCUMENTS, name="run", progress=lambda *_: None):
        return finetune(
            documents,
            str(tiny_encoder_folder),
            schema=Schema.of(types_in(DOCUMENTS)),
            settings=Settings(fewest_steps=5),
            tuning=Tuning(epochs=3),
            scratch=tmp_path / name,
            progress=progress,
        )

    return run


def test_a_resumed_run_ends_as_a_whole_one_and_held_out_labels_play_no_part(tune, tiny_encoder):
    steps = []

    def stop(stage, done, total):
        if stage == "fine-tuning" and done > total / 2:
            raise Interrupted

    whole = tune(name="whole")
    assert not whole.name.endswith(tiny_encoder.fingerprint)
    blanked = [Document(text=d.text, events=[]) if is_held_out(d) else d for d in DOCUMENTS]
    with pytest.raises(Interrupted):
        tune(blanked, progress=stop)
    resumed = tune(blanked, progress=lambda *step: steps.append(step))
    assert resumed.name == whole.name
    assert steps[0] == ("fine-tuning", steps[0][2] // 3 + 1, steps[0][2])


def test_passes_get_smaller_when_memory_runs_out(tune, monkeypatch):
    states, sizes, room = Encoder.states, [], 4

    def cramped(self, batch):
        if self.layers.training and len(batch) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        sizes.append(len(batch) * self.layers.training)
        return states(self, batch)

    monkeypatch.setattr(Encoder, "states", cramped)
    shutil.rmtree(tune().parent)
    assert max(sizes) == 4
    room = 0
    with pytest.raises(EventscoutError, match="smaller encoder"):
        tune()


def test_tuning_reads_the_vectors_that_serving_does(tiny_encoder_folder):
    encoder = Encoder(str(tiny_encoder_folder), None, "float32")
    table = TokenTable([DOCUMENTS[0].text, "zqxj " * 30], encoder, ["en"])
    vectors, rows = Vectors(Space(encoder, Settings()), table), torch.arange(len(table))
    live = vectors.live(rows, encoder.states(encoder.windows(table.texts, table.tokens)))
    assert torch.allclose(live, vectors[rows], atol=0.01)
