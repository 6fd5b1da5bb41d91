"""The round that is serving, as a folder that stands alone."""

import re
from datetime import UTC, datetime
from pathlib import Path

from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.metrics import Counts
from eventscout.errors import EventscoutError
from ls_backend.domain.guidelines import in_markdown
from ls_backend.domain.history import drafted_examples
from ls_backend.phrasing import count
from ls_backend.store.projects import StoredProject
from ls_backend.store.rounds import find_round
from ls_backend.store.tables import Round


def export_model(project: StoredProject, out: Path, *, with_examples: bool = False) -> list[str]:
    """Gives remarks. It has no role aligner, whose parser another machine may lack."""
    from eventscout.storage import CARD, copy_model

    if (row := find_round(project, project.serving)) is None:
        raise EventscoutError("No round has been published yet: `eventscout doctor` says why.")
    drafted = drafted_examples(project.state)

    def change(model: Json) -> Json:
        for own in () if with_examples else model["event_schema"]["types"]:
            own["examples"] = [
                " ".join(re.findall(r"\[.*?\]", example)) if example in drafted else example
                for example in own["examples"]
            ]
        clusters = [own if with_examples else own | {"examples": []} for own in model["clusters"]]
        return model | {"aligner": None, "clusters": clusters}

    model = copy_model(project.index().folder / "model", out, change)
    assessed = project.assessment.fact("fingerprint", None) == row.fingerprint
    roles = project.assessment.fact("figures", {}).get("roles") if assessed else None
    (out / CARD).write_text(_card(project.row.title, row, model, roles), encoding="utf-8")
    names = [own["name"] for own in model["event_schema"]["types"]]
    if set(names) != set(project.state.types):
        return [f"Round {row.number} has the types as they were then: {', '.join(names)}."]
    return []


def _card(title: str, row: Round, model: Json, roles: Json | None) -> str:
    figures = row.figures
    scored = {
        "Triggers, exact": figures["classification"],
        "Triggers, overlapping": figures.get("overlap"),
    }
    scored |= {"Roles, given the triggers": roles} | figures["by_type"]
    rows = []
    for name, own in scored.items():
        if own and own["gold"]:
            counts = Counts(own["right"], own["predicted"], own["gold"])
            few = " (few)" * (counts.gold < 20)
            rows.append(
                f"| {in_markdown(name)} | {counts.gold:,}{few} | "
                f"{counts.precision:.1f} | {counts.recall:.1f} | {counts.f1:.1f} |"
            )
    table = ["| | Mentions scored | Precision | Recall | F1 |", "|---|---|---|---|---|", *rows]
    encoder = (
        "the one in this folder"
        if model["encoder"].startswith("./")
        else f"`{model['encoder']}`, which is downloaded once"
    )
    lines = [
        f"# {in_markdown(title)}: an event extractor",
        f"Round {row.number} of an Eventscout project, learnt on "
        f"{datetime.fromtimestamp(row.finished_at, UTC):%Y-%m-%d} from "
        f"{count(figures['annotated'], 'annotated task')} in "
        f"{', '.join(model['languages'])}. Its encoder is {encoder}.",
        '```python\nimport eventscout\n\neventscout.load("this-folder")("Your text.").events\n```',
        "## Types",
        "\n".join(
            f"- **{in_markdown(own['name'])}** {in_markdown(own['definition'])}".strip()
            for own in model["event_schema"]["types"]
        ),
        "## Scores",
        "\n".join(table) if rows else "No annotated mention could be scored.",
        "Each task was scored by a model that never saw its labels. "
        "Expect less on other kinds of text.",
        "The folder holds trigger words that were learnt. It holds "
        "passages of tasks only if they were asked for.",
    ]
    return "\n\n".join(lines) + "\n"
