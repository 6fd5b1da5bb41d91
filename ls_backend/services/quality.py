"""What the lead's pages say of the annotations, and of the model that they give."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from itertools import product
from typing import TYPE_CHECKING

from eventscout.data.corpus import Document, Event, Mention
from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.metrics import Counts, Pair, evaluate, intervals, scorable
from eventscout.data.reliability import agreement_in
from eventscout.hooks import StageProgress
from ls_backend.domain.disputes import Dispute, disputes_in
from ls_backend.domain.findings import Finding
from ls_backend.domain.meaning import meaning_of
from ls_backend.domain.outcomes import treatment_of
from ls_backend.domain.schema_plans import trigger_of
from ls_backend.services.models import Models
from ls_backend.services.snapshot import Snapshot, read_now
from ls_backend.store.annotations import records_of
from ls_backend.store.index import Contents
from ls_backend.store.projects import StoredProject
from ls_backend.studio.client import Studio

if TYPE_CHECKING:
    from eventscout.training.assessment import Assessment

FEWEST_TASKS = 10


def review_annotations(project: StoredProject, studio: Studio, snapshot: Snapshot) -> None:
    """It needs no model, and so is current whether or not a round is published."""
    if project.review.fact("fingerprint", None) == snapshot.annotations_fingerprint:
        return
    contents, roles = Contents(), defaultdict[str, Counter[str]](Counter)
    for meaning in snapshot.meanings:
        task, document, opinions = meaning
        for event in (event for event in document.events or () if event.is_confirmed):
            roles[event.type].update(argument.role for argument in event.arguments)
            words = task.text[event.start : event.end]
            contents.mentions.append(
                Mention(task.id, event.start, event.end, words, trigger_of(words), event.type)
            )
        for own in disputes_in(task.id, document, opinions) if opinions else ():
            contents.findings.append(
                Finding(
                    "disputed",
                    task.id,
                    own.span.start,
                    own.span.end,
                    own.words,
                    own.key,
                    own.likeness,
                    0,
                )
            )
        for role in meaning.unlinked:
            contents.findings.append(
                Finding(
                    "unlinked",
                    task.id,
                    role.start,
                    role.end,
                    task.text[role.start : role.end],
                    "",
                    role.type,
                    0,
                )
            )
    shared = [(own.task.text, own.opinions) for own in snapshot.meanings if len(own.opinions) > 1]
    people = studio.people() if shared else {}
    contents.facts = {
        "fingerprint": snapshot.annotations_fingerprint,
        "decisions": snapshot.records.state.last,
        "annotated": snapshot.annotated,
        "tasks": snapshot.size.tasks,
        "roles": roles,
        "people": people,
        "agreement": agreement_in(shared, people),
        **treatment_of(snapshot.tasks, snapshot.records),
    }
    project.review.write(contents)


def agreement_now(project: StoredProject, studio: Studio) -> Json:
    tasks, records = read_now(project, studio, judged_only=True)
    return agreement_in(
        ((task.text, meaning_of(task, records).opinions) for task in tasks), studio.people()
    )


def assess_model(
    project: StoredProject, models: Models, snapshot: Snapshot, progress: StageProgress
) -> None:
    from eventscout.training.assessment import assess

    assessment = assess(
        snapshot.documents,
        models.encoder_for(project),
        schema=snapshot.schema,
        languages=snapshot.languages,
        settings=snapshot.settings,
        progress=progress,
    )
    findings = [
        Finding(
            "doubted" if own.given and own.suggested else "unsure",
            int(own.document.id or 0),
            own.span.start,
            own.span.end,
            own.document.text[own.span.start : own.span.end],
            own.suggested,
            own.given,
            own.score,
        )
        for own in assessment.doubts
    ]
    facts = {
        "fingerprint": snapshot.fingerprint,
        "annotated": snapshot.annotated,
        "figures": _figures(assessment),
    }
    project.assessment.write(Contents([], findings, facts))


def _figures(assessment: "Assessment") -> Json:
    triggers, roles = (
        [evaluate([pair]) for pair in own] for own in (assessment.triggers, assessment.roles)
    )
    by_type = {}
    for name in evaluate(assessment.triggers).by_type:
        reports = [
            evaluate([_only(name, *pair)])
            for pair, own in zip(assessment.triggers, triggers, strict=True)
            if name in own.by_type
        ]
        by_type[name] = {
            "exact": _summary(own.classification for own in reports),
            "overlap": _summary(own.overlap for own in reports),
        }
    confusions: dict[str, Counter[str]] = defaultdict(Counter)
    for document, predicted in assessment.triggers:
        for gold, guess in product(
            scorable(document, document.events or ()), scorable(document, predicted)
        ):
            if gold.overlaps(guess) and gold.type != guess.type:
                confusions[gold.type][guess.type] += 1
                confusions[guess.type][gold.type] += 1
    return {
        "exact": _summary(own.classification for own in triggers),
        "overlap": _summary(own.overlap for own in triggers),
        "types": by_type,
        "roles": _summary(own.roles for own in roles) if roles else None,
        "by_role": {
            name: _summary(own.by_role.get(name, Counts()) for own in roles)
            for name in evaluate(assessment.roles).by_role
        },
        "confusions": confusions,
        "curve": assessment.curve,
        "gain": assessment.gain,
    }


def _only(name: str, document: Document, predicted: Sequence[Event]) -> Pair:
    gold = [event for event in document.events or () if event.type == name]
    return document.model_copy(update={"events": gold}), [e for e in predicted if e.type == name]


def _summary(by_text: Iterable[Counts]) -> Json:
    counts = list(by_text)
    total = sum(counts, Counts())
    values = total.precision, total.recall, total.f1
    return asdict(total) | {
        "scores": [[own, *ends] for own, ends in zip(values, intervals(counts), strict=True)]
    }


def open_disputes(project: StoredProject) -> list[Finding]:
    """In task order, without those that have been ruled on since the last sync."""
    newer = project.review.fact("decisions", 0)
    ruled = {
        ruling.key
        for rulings in project.state.rulings.values()
        for decision, ruling in rulings
        if decision.number > newer
    }
    found = (own for own in project.review.findings("disputed") if own.type not in ruled)
    return sorted(found, key=lambda own: (own.task, own.type.count(":"), own.start))


def disputes_now(project: StoredProject, tasks: Collection[int]) -> list[Dispute]:
    found = project.mirror.tasks(tasks)
    records = records_of(project, [own.id for task in found for own in task.annotations])
    return [own for task in found for own in disputes_in(task.id, *meaning_of(task, records)[1:])]


def doubts_of(project: StoredProject, kind: str) -> list[Finding]:
    """Without those that a lead has upheld, or that somebody has mended since."""
    state, found = project.state, project.assessment.findings(kind)
    marked = defaultdict(list)
    for mention in project.review.of_tasks({own.task for own in found}):
        marked[mention.document].append(mention)

    def stands(own: Finding) -> bool:
        there = [state.label(m.type) for m in marked[own.task] if m.span.overlaps(own.mention.span)]
        return (own.task, own.start) not in state.upheld and (
            own.given in there if own.given else not there
        )

    return list(
        filter(
            stands,
            (
                own._replace(type=state.label(own.type), given=state.label(own.given))
                for own in found
            ),
        )
    )


def mentions_left(project: StoredProject) -> dict[str, float]:
    """In the pool, by type: the model's count, corrected by its cross-validated errors."""
    types, result = (
        project.assessment.fact("figures", {}).get("types", {}),
        defaultdict[str, float](float),
    )
    for name, found in project.index().fact("in_pool", {}).items():
        own = types.get(name, {}).get("exact", {})
        counts = Counts(own.get("right", 0), own.get("predicted", 0), own.get("gold", 0))
        result[project.state.label(name)] += found * counts.mentions_per_prediction
    return result
