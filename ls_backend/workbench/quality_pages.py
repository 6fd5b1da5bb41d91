"""How good the model is, how far annotators agree, and labels that are worth a second look."""

from collections import Counter

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ls_backend.domain.decisions import Place, Uphold
from ls_backend.services import deciding
from ls_backend.services.quality import FEWEST_TASKS, doubts_of, mentions_left
from ls_backend.workbench.parts import lines_of, paged, project


def register(pages: Blueprint) -> None:
    @pages.get("/progress")
    def progress() -> str:
        assessment, review = project().assessment, project().review
        return render_template(
            "progress.html",
            figures=assessment.fact("figures", None),
            assessed=assessment.fact("annotated", 0),
            annotated=review.fact("annotated", 0),
            tasks=review.fact("tasks", 0),
            fewest=FEWEST_TASKS,
            effort=Counter(review.fact("effort", {})),
            outcomes=sum(map(Counter, review.fact("outcomes", {}).values()), Counter()),
            left=mentions_left(project()),
        )

    @pages.get("/agreement")
    def agreement() -> str:
        figures = project().review.fact("agreement", {})
        return render_template(
            "agreement.html", figures=figures, pairs=paged(figures.get("pairs", []), 50)
        )

    @pages.get("/second-look")
    def second_look() -> ResponseReturnValue:
        if (kind := request.args.get("kind", "")) == "disputed":
            return redirect(url_for(".disputes"))
        found = {own: doubts_of(project(), own) for own in ("doubted", "unsure")}
        found["unlinked"] = project().review.findings("unlinked")
        kind = kind if kind in found else "doubted"
        page = paged(found[kind], 40)
        return render_template(
            "second_look.html",
            kind=kind,
            totals={own: len(findings) for own, findings in found.items()},
            page=page,
            rows=list(zip(page.items, lines_of([own.mention for own in page.items]), strict=True)),
            is_assessed=project().assessment.exists,
            fewest=FEWEST_TASKS,
        )

    @pages.post("/second-look")
    def uphold() -> ResponseReturnValue:
        for own in doubts_of(project(), request.args.get("kind", "doubted")):
            if own.mention.key == request.form["line"]:
                decision = Uphold(name=f"Task {own.task}", places=(Place.of(own.mention),))
                deciding.record(project(), decision, project().state.last)
        return redirect(request.full_path, 303)
