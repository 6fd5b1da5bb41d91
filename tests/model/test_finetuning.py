import random
import shutil

import pytest
import torch
from transformers import AutoTokenizer, BertModel

from eventscout.data.corpus import Document, types_in
from eventscout.data.folds import is_held_out
from eventscout.data.metrics import Counts
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError
from eventscout.features.encoder import Encoder
from eventscout.features.space import Space, Vectors
from eventscout.features.table import TokenTable
from eventscout.settings import Settings, Tuning
from eventscout.training.contest import Contest, challenge
from eventscout.training.finetune import finetune
from eventscout.training.round import train
from ls_backend.demo.corpus import fully_labelled, parse_marked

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
    _, first, total = next(step for step in steps if step[0] == "fine-tuning")
    assert first == total // 3 + 1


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
    states = encoder.states(encoder.windows(table.texts, table.tokens))
    live = vectors.space.live(states, vectors.by_lemma[table.lemma_of])
    assert torch.allclose(live, vectors[rows], atol=0.01)


def test_a_checkpoint_without_a_pooler_has_one_fingerprint(tiny_encoder_folder, tmp_path):
    BertModel.from_pretrained(tiny_encoder_folder, add_pooling_layer=False).save_pretrained(
        tmp_path
    )
    AutoTokenizer.from_pretrained(tiny_encoder_folder).save_pretrained(tmp_path)
    assert len({Encoder(str(tmp_path), None, "float32").fingerprint for _ in range(2)}) == 1


def test_tuning_teaches_an_encoder_what_only_context_tells(tiny_encoder, tmp_path):
    """The word before *fired* decides its type, and the random encoder hardly passes that on."""
    words = sorted({word for d in DOCUMENTS for word in d.text.split() if word.isalpha()})
    chance, cues = random.Random(0), {"police": "A", "rebels": "B"}
    documents = [
        parse_marked(f"{' '.join(chance.sample(words, 8))} {cue} [fired|{name}] {number}")
        for number in range(200)
        for cue, name in cues.items()
    ]
    options = {"schema": Schema.of("AB"), "languages": ["en"], "settings": Settings()}
    quick = train(documents, tiny_encoder, **options)
    folder = finetune(
        documents,
        tiny_encoder.name,
        tuning=Tuning(epochs=12, learning_rate=1),
        scratch=tmp_path,
        **options,
    )
    _, contest = challenge(quick, Encoder(str(folder), {}), documents, lambda *_: None)
    assert contest.is_won and contest.triggers[0].f1 > 95 > 80 > contest.triggers[1].f1


def f1_of(share):
    return Counts(gold=1000, predicted=1000, right=round(10 * share))


def test_a_slower_encoder_must_gain_more_and_roles_count():
    slight = f1_of(60.5), f1_of(60)
    assert Contest(slight, None, 1).is_won
    assert not Contest(slight, None, 4).is_won
    assert not Contest(slight, (f1_of(50), f1_of(52)), 1).is_won
    assert str(Contest(slight, (f1_of(55), f1_of(52)), 4.1)) == (
        "On 1,000 held-out mentions it takes trigger F1 from 60.0 to 60.5, and role F1 from 52.0 "
        "to 55.0. It takes about 4 times as long to read a new text."
    )
