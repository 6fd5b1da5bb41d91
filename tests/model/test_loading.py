import shutil
import subprocess
import sys

import torch
from transformers import BertModel

from eventscout.features.encoder import Encoder
from eventscout.storage import save_pipeline


def test_a_model_that_has_run_before_needs_neither_transformers_nor_the_hub(
    demo_pipeline, tmp_path
):
    save_pipeline(demo_pipeline, tmp_path)
    code = "import socket, sys, eventscout; socket.socket.connect = None\n"
    code += "print(eventscout.load(sys.argv[1])('Rebels attacked the town.').events[0].type)\n"
    code += "print('transformers' in sys.modules)\n"
    code += "print(eventscout.load(sys.argv[1])._pipeline.encoder.layers.chosen)"
    said = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert said.splitlines() == ["Attack", "False", "(3, 6)"]


def test_an_encoder_that_is_saved_again_in_its_folder_is_read_again(tiny_encoder_folder, tmp_path):
    folder = shutil.copytree(tiny_encoder_folder, tmp_path / "encoder")
    before, model = Encoder(str(folder)).fingerprint, BertModel.from_pretrained(folder)
    assert Encoder(str(folder)).fingerprint == before
    with torch.no_grad():
        model.embeddings.word_embeddings.weight += 1
    model.save_pretrained(folder)
    assert Encoder(str(folder)).fingerprint != before
