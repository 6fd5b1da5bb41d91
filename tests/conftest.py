import os

import pytest
import torch
from hypothesis import settings
from transformers import BertConfig, BertModel, BertTokenizer

from eventscout.data.schema import Schema
from eventscout.data.tokens import tokenize
from eventscout.features.encoder import Encoder
from eventscout.projection.parser import HOW_TO_GET_PARSER, Parser, has_parser
from eventscout.settings import DEFAULT_ENCODER
from eventscout.training.round import train
from ls_backend.demo.corpus import SEEN_TYPES, built_in, fully_labelled
from tests.support.needs import require

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# Label Studio waits a second or three, which a busy test machine can miss. A benchmark times these.
os.environ |= dict.fromkeys(("ML_TIMEOUT_HEALTH", "ML_TIMEOUT_SETUP", "WEBHOOK_TIMEOUT"), "30")


@pytest.fixture(scope="session")
def tiny_encoder_folder(tmp_path_factory):
    """A random two-layer BERT that knows the demo's words and reads 40 sub-words at most."""
    folder = tmp_path_factory.mktemp("encoder")
    words = {d.text[start:end].lower() for d in fully_labelled() for start, end in tokenize(d.text)}
    pieces = [prefix + letter for letter in "abcdefghijklmnopqrstuvwxyz" for prefix in ("", "##")]
    vocabulary = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted({*words, *pieces, *"军队袭击了城市村庄"}),
    ]
    BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 48,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    model = BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=42, **sizes))
    model.embeddings.position_embeddings.weight.data *= 0.2
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tiny_encoder_folder):
    return Encoder(str(tiny_encoder_folder), {})


@pytest.fixture(scope="session")
def encoder():
    return Encoder(DEFAULT_ENCODER, {})


@pytest.fixture(scope="session")
def demo_pipeline(encoder):
    return train(built_in(), encoder, schema=Schema.of(SEEN_TYPES)).pipeline


@pytest.fixture(scope="session")
def parser():
    require(has_parser(), HOW_TO_GET_PARSER)
    return Parser({})


@pytest.fixture(scope="session")
def new_database():
    from tests.support.servers import postgres

    with postgres() as make:
        yield make


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each folder that starts a Label Studio stays in one test process. The rest fill in."""
    for item in items:
        if (folder := item.path.parent.name) in ("e2e", "integration"):
            item.add_marker(pytest.mark.xdist_group(folder))
