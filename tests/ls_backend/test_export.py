import csv
import io

from eventscout.data.corpus import Document
from eventscout.data.formats.read import read_documents
from eventscout.data.formats.writers.text import conll, table
from ls_backend.demo.corpus import parse_marked


def test_conll_tags_phrases_and_leaves_out_partial_labels():
    whole = parse_marked("War [broke out|Start].")
    partial = whole.model_copy(update={"complete_for": []})
    assert "".join(conll([whole, partial])) == "War\tO\nbroke\tB-Start\nout\tI-Start\n.\tO\n\n"


def test_a_spreadsheet_runs_no_formula():
    documents = [
        Document(id="1", text='=cmd(),\n"x"', events=[{"type": "=1+1", "start": 0, "end": 4}]),
        Document(id="2", text="Calm", events=[]),
    ]
    _, first, second = csv.reader(io.StringIO("".join(table(documents))))
    assert first == ["1", "'=1+1", "0", "4", "'=cmd", "True", '\'=cmd(),\n"x"', "", "1", ""]
    assert second == ["2", "", "", "", "", "True", "Calm", "", "2", ""]


def test_a_csv_keeps_which_types_a_task_speaks_for(tmp_path):
    older = Document(id="1", text="They bought it.", events=[], complete_for=['A, "B"', "É"])
    (tmp_path / "a.csv").write_text("".join(table([older])), encoding="utf-8", newline="")
    assert read_documents(tmp_path / "a.csv") == [older]
