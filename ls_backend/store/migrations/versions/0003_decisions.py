"""Types, actions and verdicts become one list of decisions, in which a type has an id."""

import re
import time
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Row = dict[str, Any]
KINDS = {"name": "name_span", "add": "add_spans", "rollback": "roll_back"}
STATUSES = {"applying": "standing", "applied": "standing", "undoing": "undone"}
OF_A_TYPE = ("merge", "vote", "name", "add", "review")


def upgrade() -> None:
    for column in (
        sa.Column("organisation", sa.String()),
        sa.Column("experience", sa.JSON(), nullable=False, server_default="{}"),
        sa.Column("revision", sa.Integer(), nullable=False, server_default="0"),
    ):
        op.add_column("projects", column)
    op.add_column("starts", sa.Column("held", sa.JSON(), nullable=False, server_default="[]"))
    _create("decisions", ["project_id", "number"], number=sa.Integer, body=sa.JSON)
    whole = dict.fromkeys(("id", "decision", "task", "annotation"), sa.Integer)
    _create(
        "journal", ["id"], **whole, region=sa.String, before=sa.JSON, after=sa.JSON, state=sa.String
    )
    op.create_index(op.f("ix_journal_project_id"), "journal", ["project_id"])
    key = {"annotation": sa.Integer, "saved_at": sa.Double, "is_ours": sa.Boolean}
    _create("saves", ["project_id", *key], **key, task=sa.Integer, result=sa.JSON, edits=sa.JSON)
    op.add_column("saves", sa.Column("replaced", sa.Double()))
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.String(), primary_key=True),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )

    metadata = sa.MetaData()
    metadata.reflect(op.get_bind())
    for project in _rows(metadata.tables["projects"]):
        _Project(metadata.tables, project).migrate()
    for table in ("edits", "verdicts", "actions", "seen_types"):
        op.drop_table(table)
    op.drop_column("projects", "held")


def _create(table: str, key: list[str], **columns: Any) -> None:
    op.create_table(
        table,
        sa.Column("project_id", sa.Integer(), sa.ForeignKey("projects.id"), nullable=False),
        *(sa.Column(name, kind(), nullable=False) for name, kind in columns.items()),
        sa.PrimaryKeyConstraint(*key),
    )


def _rows(table: sa.Table, **which: object) -> list[Row]:
    query = sa.select(table).filter_by(**which).order_by(*table.primary_key)
    return [dict(row) for row in op.get_bind().execute(query).mappings()]


class _Project:
    def __init__(self, tables: Any, project: Row) -> None:
        self.tables, self.project, self.ours = tables, project, {"project_id": project["id"]}
        self.decisions: list[Row] = []
        self.types: dict[str, int] = {}
        self.typed: set[tuple[object, ...]] = set()
        self.since = {row["name"]: row["since"] for row in _rows(tables["seen_types"], **self.ours)}
        rounds = _rows(tables["rounds"], **self.ours)
        self.newest = max((row["number"] for row in rounds if not row["withheld"]), default=None)

    def add(self, **fields: Any) -> int:
        self.decisions.append({"number": len(self.decisions) + 1, "settled_at": 0} | fields)
        return len(self.decisions)

    def migrate(self) -> None:
        actions, project = _rows(self.tables["actions"], **self.ours), self.project
        standing = [row for row in actions if STATUSES.get(row["state"]) == "standing"]
        promoted = {row["name"] for row in standing if row["kind"] == "promote"}
        for name in sorted(self.since.keys() - promoted - {"New type"}):
            is_going = any((row["name"], row["state"]) == (name, "undoing") for row in actions)
            if not is_going or not any(
                (r["kind"], r["name"]) == ("promote", name) for r in actions
            ):
                since = self.since[name]
                self.types[name] = self.add(
                    kind="add_type", name=name, since=since, made_at=since, in_studio=True
                )
        for action in actions:
            self.migrate_action(action)

        rollbacks = [
            own
            for own in self.decisions
            if own["kind"] == "roll_back" and own["status"] == "standing"
        ]
        published = project["published"]
        if rollbacks and rollbacks[-1]["round"] == published:
            published = rollbacks[-1]["newest"] = self.newest
            if project["held"] is None:
                self.add(kind="resume", made_at=time.time())
        changes = {"published": published} | ({} if self.since else {"label_config": ""})
        execute, projects = op.get_bind().execute, self.tables["projects"]
        execute(sa.update(projects).filter_by(id=project["id"]).values(changes))
        clusters = self.tables["clusters"]
        for row in _rows(clusters, **self.ours):  # Old ones may quote tasks that have been deleted.
            if row["description"] and row["last_round"] != self.newest:
                description = row["description"] | {"examples": []}
                execute(
                    sa.update(clusters)
                    .filter_by(**self.ours, id=row["id"])
                    .values(description=description)
                )
        for body in self.decisions:
            execute(
                sa.insert(self.tables["decisions"]).values(
                    **self.ours, number=body["number"], body=body
                )
            )

    def migrate_action(self, action: Row) -> None:
        kind, name, status = (
            action["kind"],
            action["name"],
            STATUSES.get(action["state"], action["state"]),
        )
        copied = ("name", "cluster", "cluster_name", "made_at", "undone_at", "note")
        body = {key: action[key] for key in copied} | {
            "kind": KINDS.get(kind, kind),
            "status": status,
            "in_studio": bool(action["source"]) or kind == "vote",
            "settled_at": None
            if action["state"].endswith("ing")
            else self.since.get(name) or action["made_at"],
            "source": action["source"] | {"name": name} if action["source"] else None,
        }
        if (
            kind == "promote"
            and status == "standing"
            and name in self.types
            and self.is_standing(self.types[name])
        ):
            body["kind"], kind = "merge", "merge"
        if kind in OF_A_TYPE:
            if name not in self.types or (
                status == "standing" and not self.is_standing(self.types[name])
            ):
                self.types[name] = self.add(kind="add_type", name=name, in_studio=True)
            body["type"] = self.types[name]
        if kind in ("promote", "merge"):
            body["scope"] = action["scope"]
        elif kind == "join":
            body["target"] = action["target"]
        elif kind == "rollback":
            body |= {"round": int(name), "newest": action["target"] or 0, "name": ""}
        body |= self.verdicts_of(action)
        number = self.add(**body)
        if kind == "promote" and (
            status == "standing" or (status == "undone" and name not in self.types)
        ):
            self.types[name] = number
        self.migrate_edits(action, self.decisions[-1])

    def is_standing(self, number: int) -> bool:
        return bool(self.decisions[number - 1].get("status", "standing") == "standing")

    def verdicts_of(self, action: Row) -> dict[str, list[Row]]:
        result = defaultdict(list)
        for row in _rows(self.tables["verdicts"], action_id=action["id"]):
            place = {key: row[key] for key in ("task", "start", "end", "words")}
            if row["cluster"] is None:
                rest = {key: row[key] for key in ("accepted", "confirmed")}
                result["verdicts"].append(place | rest | {"arguments": row["arguments"] or []})
            else:
                result["pins"].append(place | {"cluster": row["cluster"]})
        return result

    def migrate_edits(self, action: Row, decision: Row) -> None:
        """An edit also shows which annotation got an added span, and which names were typed."""
        for edit in _rows(self.tables["edits"], action_id=action["id"]):
            place = {key: edit[key] for key in ("task", "annotation", "region")}
            number = decision["number"]
            for span in action["scope"]["spans"] if action["kind"] == "add" else ():
                task, start, end = map(int, span.split(":"))
                addition = {
                    "task": task,
                    "annotation": edit["annotation"],
                    "start": start,
                    "end": end,
                    "words": "",
                }
                is_its = task == edit["task"] and (
                    edit["before"] or edit["region"] == f"added{start}-{end}"
                )
                if (
                    is_its
                    and edit["state"] != "superseded"
                    and addition not in decision.setdefault("additions", [])
                ):
                    decision["additions"].append(addition)
            is_named = any(item.get("from_name") == "eventscout_name" for item in edit["before"])
            key = (
                edit["annotation"],
                edit["region"],
                re.sub(r"[\s_]", "", action["name"].casefold()),
            )
            if is_named and place != action["source"] and key not in self.typed:
                self.typed.add(key)
                same = {
                    key: decision[key]
                    for key in ("name", "status", "made_at", "undone_at", "settled_at")
                }
                source = place | {"name": action["name"]}
                number = self.add(
                    kind="name_span",
                    type=self.types[action["name"]],
                    source=source,
                    in_studio=True,
                    **same,
                )
            if edit["state"] != "superseded":
                row = place | {key: edit[key] for key in ("before", "after", "state")}
                op.get_bind().execute(
                    sa.insert(self.tables["journal"]).values(**self.ours, **row, decision=number)
                )
