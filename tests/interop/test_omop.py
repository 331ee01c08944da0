"""The NOTE_NLP export in PostgreSQL, under the column types of OMOP CDM 5.4."""

import csv
import io
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from conftest import MARKUP, ODD_PATIENT, ODD_TEXT, PROJECT, lines, notepulse, parsed

TABLE = """DROP TABLE IF EXISTS note_nlp; CREATE TABLE note_nlp (
    note_nlp_id integer NOT NULL PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer NULL,
    snippet varchar(250) NULL, "offset" varchar(50) NULL, lexical_variant varchar(250) NOT NULL,
    note_nlp_concept_id integer NULL, note_nlp_source_concept_id integer NULL, nlp_system varchar(250) NULL,
    nlp_date date NOT NULL, nlp_datetime timestamp NULL, term_exists varchar(1) NULL, term_temporal varchar(50) NULL,
    term_modifiers varchar(2000) NULL)"""
COPY = "COPY note_nlp FROM STDIN WITH (FORMAT csv, HEADER match)"


@pytest.fixture(scope="module")
def sql():
    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).resolve().parent
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, text=""):
            command = [programs / program, *arguments]
            environment = {"PGDATA": f"{folder}/data", "PGHOST": folder, "PGUSER": "test", "PGCLIENTENCODING": "UTF8"}
            ran = subprocess.run(
                command, input=text.encode(), capture_output=True, user=user, cwd=folder, env=environment
            )
            assert ran.returncode == 0, ran.stderr.decode()
            return ran.stdout.decode()

        run("initdb", "--username=test", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "--log=log", f"--options=-c listen_addresses= -k {folder}")
        yield lambda statement, text="": run("psql", "--no-psqlrc", "-qAt", "postgres", "-c", statement, text=text)
        run("pg_ctl", "stop", "--mode=immediate")


def load(sql, table):
    sql(TABLE)
    sql(COPY, table)
    return json.loads(sql("SELECT json_agg(note_nlp ORDER BY note_nlp_id) FROM note_nlp"))


def modifiers(row):
    return dict(pair.split("=") for pair in row["term_modifiers"].split(";"))


def test_every_mention_that_stands_loads_with_its_attributes(sql, events):
    table = notepulse("export", "--format", "omop", "--now", "2030-04-01T08:00:00Z", text=events)
    rows = load(sql, table)
    assert len(rows) > 80 and "GONE" not in table
    assert {(row["nlp_date"], row["nlp_datetime"]) for row in rows} == {("2030-04-01", "2030-04-01T08:00:00")}
    assert all(row["lexical_variant"].lstrip("'") in row["snippet"] for row in rows)
    odd = [row for row in rows if modifiers(row).get("source_note_id", "").startswith("</q>")]
    assert len(odd) == sum(event["type"] == "symptom" and event["note_id"] == MARKUP for event in parsed(events))
    assert all(ODD_TEXT[int(row["offset"]) :].startswith(row["lexical_variant"].lstrip("'")[:8]) for row in odd)
    assert modifiers(odd[0])["source_patient_id"].replace("%3D", "=").replace("%3B", ";") == ODD_PATIENT
    found = {row["lexical_variant"]: (row["term_exists"], row["term_temporal"]) for row in odd}
    assert found["insomnia"] == ("Y", "current") and found["panic attacks"] == ("Y", "past")
    assert found["hallucinations"][0] == found["depression"][0] == "N"


def test_no_cell_of_text_starts_a_formula(events):
    rows = list(csv.DictReader(io.StringIO(notepulse("export", "--format", "omop", text=events))))
    cells = [cell for row in rows for column, cell in row.items() if column != "note_id"]
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
    assert {cell[:2] for cell in cells} >= {"'=", "'+", "'-"}


def test_only_an_id_that_can_be_omops_is_kept_and_the_documented_update_joins_the_others(sql, events):
    rows = load(sql, notepulse("export", "--format", "omop", text=events))
    assert [(row["note_id"], row["lexical_variant"]) for row in rows if row["note_id"] >= 0] == [(41, "nightmares")]
    sources = {(row["note_id"], modifiers(row).get("source_note_id")) for row in rows}
    assert [modifiers(it)["source_patient_id"] for it in rows if it["lexical_variant"] == "paranoia"][-1] == "old id"
    assert len(sources) == len({row["note_id"] for row in rows})
    sql(COPY, notepulse("export", "--format", "omop", "--first-id", len(rows) + 1, text=events))

    sql("CREATE TABLE note_ids AS SELECT 7 AS note_id, 'Imogen Farrow' AS source_patient_id, 'i-1' AS source_note_id")
    sql((PROJECT / "docs/export.md").read_text().split("```sql")[1].split("```")[0])
    expected = sum(modifiers(row).get("source_note_id") == "i-1" for row in rows)
    assert int(sql("SELECT count(*) FROM note_nlp WHERE note_id = 7")) == 2 * expected > 0


def test_events_in_any_order_twice_or_without_text_give_the_same_rows(events):
    def export(records):
        return notepulse("export", "--format", "omop", "--now", "2030-04-01T08:00:00Z", text=lines(records))

    def without_snippets(table):
        return [row[:3] + row[4:] for row in csv.reader(io.StringIO(table))]

    records = parsed(events)
    findings = [event for event in records if event["type"] in ("symptom", "sentiment")]
    expected = export(records)
    assert export([event for event in records if event not in findings] + findings[::-1] + findings) == expected
    bare = export([event | {"text": None} if event["type"] == "summary" else event for event in records])
    assert without_snippets(bare) == without_snippets(expected) and "She told her sister" in bare
    assert "no summary" in notepulse("export", "--format", "omop", text=lines(findings), status=1)
