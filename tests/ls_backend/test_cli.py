import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from eventscout.storage import load_pipeline
from ls_backend.cli.main import app
from ls_backend.demo.corpus import built_in
from tests.support.marked import with_roles
from tests.support.stack import COMMAND


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def lines(*arguments):
    return [json.loads(line) for line in run(*arguments).splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_encoder_folder):
    folder = tmp_path_factory.mktemp("cli")
    (folder / "gold.jsonl").write_text("\n".join(d.to_line() for d in built_in()[:80]))
    (folder / "pool.txt").write_text("\n".join(d.text for d in built_in()[80:]))
    (folder / "labels.txt").write_text("Protest\r\n\r\n")
    options = [
        "--pool",
        folder / "pool.txt",
        "--labels",
        folder / "labels.txt",
        "--encoder",
        tiny_encoder_folder,
    ]
    assert run("train", folder / "gold.jsonl", "--out", folder / "trained", *options) == ""
    return folder


def test_predict_then_evaluate(folder):
    (folder / "out.jsonl").write_text(run("predict", folder / "trained", folder / "gold.jsonl"))
    (report,) = lines("evaluate", folder / "gold.jsonl", folder / "out.jsonl", "--json")
    assert report["classification"]["f1"] > 85
    assert "Classification" in run("evaluate", folder / "gold.jsonl", folder / "out.jsonl")


def test_predict_and_discover_agree_on_clusters(folder):
    predicted = lines("predict", folder / "trained", folder / "pool.txt")
    assert [line["id"] for line in predicted] == [str(n) for n in range(1, 361)]
    events = [(line["id"], event) for line in predicted for event in line["events"]]
    assert all(0 < event["score"] <= 1 for _, event in events)
    assert load_pipeline(folder / "trained").types[0] == "Protest"
    induced = {(e["cluster"], key, e["start"]) for key, e in events if e["type"] == "New type"}
    clusters = lines("discover", folder / "trained", folder / "pool.txt", "--json")
    assert (
        set()
        < induced
        < {(c["cluster"], m["id"], m["start"]) for c in clusters for m in c["mentions"]}
    )


def test_annotators_get_part_of_what_extraction_gives(folder):
    few, many = (
        {
            (line["id"], e["start"], e["type"])
            for line in lines("predict", folder / "trained", folder / "pool.txt", *options)
            for e in line["events"]
        }
        for options in (["--for-annotators"], [])
    )
    assert 0 < len(few) < len(many) and len(few & many) > 0.9 * len(few)


def test_roles_are_trained_predicted_and_scored(tmp_path, tiny_encoder_folder):
    marked = [
        f"[{who}|Agent] [attacked|Attack] the [{what}|Target]."
        for who in ("Rebels", "Gunmen", "Soldiers")
        for what in ("town", "bus", "village")
    ]
    gold, model, out = (tmp_path / name for name in ("gold.jsonl", "model", "out.jsonl"))
    gold.write_text("\n".join(with_roles(line).to_line() for line in marked))
    run("train", gold, "--out", model, "--encoder", tiny_encoder_folder, "--language", "de")
    assert load_pipeline(model).featuriser.languages == ("de",)
    for options in ([], ["--given-triggers"]):
        out.write_text(run("predict", model, gold, *options))
        (report,) = lines("evaluate", gold, out, "--json")
        assert (
            report["overlap"]["f1"],
            report["roles"]["f1"],
            report["by_role"]["Agent"]["gold"],
        ) == (100, 100, 9)


def test_select_gives_distinct_lines_of_the_file(folder):
    chosen = lines("select", folder / "trained", folder / "pool.txt", "--count", 7)
    pool = lines("convert", folder / "pool.txt")
    assert len({line["id"] for line in chosen if line in pool}) == 7


def test_a_failure_is_one_line_even_beside_a_strangers_model_py(folder, tmp_path):
    (tmp_path / "model.py").write_text("raise SystemExit('the wrong model.py')")
    result = subprocess.run(
        [COMMAND, "predict", "absent", folder / "pool.txt"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "eventscout train" in result.stderr


def test_help_and_the_server_load_without_pytorch():
    code = (
        "import sys, ls_backend.cli.main, ls_backend.server.app; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_expand_without_a_parser_projects_triggers_and_says_how_to_get_roles(
    tmp_path, monkeypatch, tiny_encoder_folder
):
    monkeypatch.setattr("ls_backend.cli.expanding.has_parser", lambda: False)
    seed = with_roles("[Rebels|Agent] [attacked|Attack] the town on Monday.", id="s")
    (tmp_path / "seeds.jsonl").write_text(seed.to_line())
    (tmp_path / "pool.txt").write_text("Nothing happened.\nGunmen attacked the town on Monday.")
    result = CliRunner().invoke(
        app,
        ["expand", str(tmp_path / "seeds.jsonl"), str(tmp_path / "pool.txt")],
        env={"MODEL_DIR": str(tmp_path), "EVENTSCOUT_ENCODER": str(tiny_encoder_folder)},
    )
    line = json.loads(result.stdout)
    assert (line["id"], line["events"][0]["seed"]["id"], line["complete_for"]) == ("2", "s", [])
    assert result.stderr.count("spacy download") == 1


def test_a_fine_tuned_model_is_whole_wherever_it_is_moved(folder, tmp_path, tiny_encoder_folder):
    run(
        "train",
        folder / "gold.jsonl",
        "--out",
        tmp_path / "a",
        "--encoder",
        tiny_encoder_folder,
        "--finetune",
    )
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert len(list(moved.glob("encoder-*/model.safetensors"))) == 1
    assert any(line["events"] for line in lines("predict", moved, folder / "gold.jsonl"))


def test_the_papers_preset_fine_tunes_the_papers_network(tmp_path, tiny_encoder_folder):
    (tmp_path / "a.jsonl").write_text("\n".join(d.to_line() for d in built_in()[:12]))
    options = "--encoder", tiny_encoder_folder, "--preset", "paper"
    run("train", tmp_path / "a.jsonl", "--out", tmp_path / "model", *options)
    about = json.loads((tmp_path / "model" / "model.json").read_text())
    assert (about["settings"]["paper"]["latent_width"], about["encoder"][:10]) == (
        500,
        "./encoder-",
    )
    run("train", tmp_path / "a.jsonl", "--out", tmp_path / "model", *options, "--no-finetune")
    about = json.loads((tmp_path / "model" / "model.json").read_text())
    assert about["settings"]["paper"] and about["encoder"] == str(tiny_encoder_folder)
