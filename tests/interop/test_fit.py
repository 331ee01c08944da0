"""`fit risk` on a simulated cohort, against scikit-learn."""

import csv
import json
import random
import tomllib
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cohort import DAYS, PLANTED, Writer, at, simulate, stay
from conftest import lines, notepulse, parsed


def table(folder):
    with open(folder / "features.csv") as file:
        return list(csv.DictReader(file))


def regression(penalty):
    return make_pipeline(StandardScaler(), LogisticRegression(C=1 / penalty, tol=1e-12, solver="newton-cholesky"))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, (events, outcomes) = tmp_path_factory.mktemp("fit"), simulate(1500)
    flags = ["--json", "--features", "features.csv", "--until", at(DAYS)]
    figures = json.loads(notepulse("fit", "risk", *flags, text=events, folder=folder))
    model, rows = tomllib.loads((folder / "risk-model.toml").read_text()), table(folder)
    x = np.array([[float(row[term["feature"]]) for term in model["term"]] for row in rows])
    y = np.array([int(row["readmitted"]) for row in rows])
    return SimpleNamespace(**locals())


def test_it_finds_the_outcomes_and_recovers_the_planted_effects(fitted):
    followed = [outcome for _, day, outcome in fitted.outcomes if day <= DAYS - 30]
    assert (fitted.figures["discharges"], fitted.figures["readmissions"]) == (len(followed), sum(followed))
    assert fitted.figures["left_out"]["no_follow_up"] == len(fitted.outcomes) - len(followed) > 0
    found = {effect["feature"]: effect["coefficient"] for effect in fitted.figures["effects"]}
    # Each sentence also moves its group or its domain, with which it shares the effect.
    found["concept.nonadherence"] += found["symptoms.behavior"]
    found["symptoms.psychosis"] -= found["sentiment.thought_content"]
    for feature, effect in (PLANTED | {"symptoms.neurovegetative": 0}).items():
        assert found[feature] == pytest.approx(effect, abs=0.2), feature
    validation = fitted.figures["by_patient"]
    assert validation["gain"]["low"] > 0 and fitted.figures["by_time"]["auc"]["low"] > 0.5
    assert all(abs(group["observed"] - group["predicted"]) < 0.07 for group in validation["calibration"])


def test_the_coefficients_are_scikit_learns(fitted):
    scaler, reference = regression(fitted.figures["penalty"]).fit(fitted.x, fitted.y)
    ours = [term["coefficient"] for term in fitted.model["term"]]
    assert ours == pytest.approx(reference.coef_[0] / scaler.scale_, abs=1e-6)
    assert fitted.model["intercept"] == pytest.approx(reference.intercept_[0], abs=1e-6)


def test_the_validation_is_scikit_learns(fitted):
    x, y, rows, figures = fitted.x, fitted.y, fitted.rows, fitted.figures["by_patient"]
    model, patients = regression(fitted.figures["penalty"]), [row["patient"] for row in rows]
    predicted = cross_val_predict(model, x, y, groups=patients, cv=GroupKFold(5), method="predict_proba")[:, 1]
    assert figures["auc"]["value"] == pytest.approx(roc_auc_score(y, predicted), abs=0.01)
    assert figures["brier"] == pytest.approx(brier_score_loss(y, predicted), abs=0.002)
    assert 0.02 < figures["auc"]["high"] - figures["auc"]["low"] < 0.12
    for threshold in figures["thresholds"]:
        assert threshold["alerts_per_100"] == pytest.approx(100 * np.mean(100 * predicted >= threshold["score"]), abs=4)

    by_time = fitted.figures["by_time"]
    late = np.array([row["discharged"][:19] >= by_time["from"][:19] for row in rows])
    admissions = np.array([float(row["admissions_past_year"]) for row in rows])
    assert by_time["discharges"] == late.sum()
    assert by_time["admissions_auc"]["value"] == pytest.approx(roc_auc_score(y[late], admissions[late]), abs=1e-9)


def test_the_service_gives_each_discharge_the_probability_that_was_fitted(fitted):
    in_order = sorted(parsed(fitted.events), key=lambda event: event["time"][:19])
    risks = parsed(notepulse("risk", "--risk-model", fitted.folder / "risk-model.toml", text=lines(in_order)))
    served = {(risk["patient_id"], risk["as_of"][:19]): risk["probability"] for risk in risks if risk["type"] == "risk"}
    ids = sorted({patient for patient, _ in served})
    expected = regression(fitted.figures["penalty"]).fit(fitted.x, fitted.y).predict_proba(fitted.x)[:, 1]
    found = [served[ids[int(row["patient"])], row["discharged"][:19]] for row in fitted.rows]
    assert found == pytest.approx(expected, abs=1e-4)


def test_the_report_has_its_plot_and_its_caution(fitted):
    report = (fitted.folder / "risk-model.html").read_text()
    assert report.count('<circle class="seen"') == 20 and "Alerts per 100" in report
    assert "From simulated data they say nothing of clinical performance" in report


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_shuffled_outcomes_give_no_model(fitted, tmp_path, seed):
    shuffled = [outcome for *_, outcome in fitted.outcomes]
    random.Random(seed).shuffle(shuffled)
    rows = (
        f"{patient},{at(day)},{outcome}\n" for (patient, day, _), outcome in zip(fitted.outcomes, shuffled, strict=True)
    )
    (tmp_path / "outcomes.csv").write_text("patient_id,discharged,readmitted\n" + "".join(rows))
    said = notepulse(
        "fit", "risk", "--json", "--outcomes", "outcomes.csv", text=fitted.events, folder=tmp_path, status=2
    )
    auc = parsed(said.split("error:")[0])[0]["by_patient"]["auc"]
    assert auc["low"] < 0.5 and auc["value"] == pytest.approx(0.5, abs=0.06) and "no better than chance" in said
    assert sorted(path.name for path in tmp_path.glob("risk-model.*")) == ["risk-model.html"]


def rows_of(folder, updates, summaries=(), *flags):
    """Such a cohort is too small for a model, but its table is written."""
    events = (notepulse("annotate", text=lines(updates)) if updates else "") + lines(summaries)
    flags = ["--features", "features.csv", "--until", at(1000), *flags]
    assert "too few outcomes" in notepulse("fit", "risk", *flags, text=events, folder=folder, status=2)
    assert not list(folder.glob("risk-model.*"))
    return table(folder)


@pytest.mark.parametrize(
    ("first", "then", "all_cause", "psychiatric"),
    [
        ({}, [stay("p", 40, 2000, psychiatric=True)], "1", "1"),
        ({}, [stay("p", 40.1, 2000, psychiatric=True)], "0", "0"),
        ({}, [stay("p", 20, 2000)], "1", "0"),
        ({}, [stay("p", 20, 2000, planned=True)], "0", "0"),
        ({}, [stay("p", 20, 21, **{"class": "emergency"})], "0", "0"),
        ({}, [stay("p", 20, 2000, retracted=True)], "0", "0"),
        ({}, [stay("q", 20, 2000), {"type": "merge", "patient_id": "q", "into": "p"}], "1", "0"),
        ({"disposition": "transfer"}, [stay("p", 10.9, 30)], "0", "0"),
        ({"disposition": "transfer"}, [], "", ""),
        ({}, [stay("p", 3, 4) | {"discharged": None}], "0", "0"),
        ({"disposition": "died"}, [], "", ""),
        ({}, [{"type": "death", "patient_id": "p", "time": at(39)}], "", ""),
        ({}, [{"type": "erasure", "patient_id": "p"}], "", ""),
    ],
)
def test_what_counts_as_a_readmission(tmp_path, first, then, all_cause, psychiatric):
    for kind, expected in [("all_cause", all_cause), ("psychiatric", psychiatric)]:
        rows = rows_of(tmp_path, [stay("p", 0, 10, **first), *then], [], "--readmission", kind)
        assert "".join(row["readmitted"] for row in rows) == expected


def test_only_the_versions_that_existed_at_discharge_count(tmp_path):
    write, finding = Writer().summary, ["concept.nonadherence"]
    charts = {
        "amended in time": ([write("a", "n", 10, []), write("a", "n", 10, finding, updated=at(10))], 1),
        "amended later": ([write("b", "n", 10, finding, updated=at(11)), write("b", "n", 10, [], updated=at(10))], 0),
        "written later": ([write("c", "n", 10, finding, updated=at(11))], 0),
        "arrived later": (
            [write("d", "first", 1, [], received=at(1)), write("d", "n", 10, finding, received=at(12))],
            0,
        ),
        "retracted later": (
            [write("e", "n", 10, finding), write("e", "n", 10, [], state="retracted", updated=at(11))],
            1,
        ),
        "retracted in time": (
            [write("f", "n", 9, finding), write("f", "n", 9, [], state="retracted", updated=at(10))],
            0,
        ),
        "of the next stay": ([write("g", "n", 11, finding)], 0),
        "backfilled": ([write("h", "n", -11, finding, received=at(500))], 0.5),
    }
    stays = [stay(summaries[0]["patient_id"], 0, 10) for summaries, _ in charts.values()]
    rows = rows_of(tmp_path, stays, [summary for summaries, _ in charts.values() for summary in summaries])
    found = {name: float(row["concept.nonadherence"]) for name, row in zip(charts, rows, strict=True)}
    assert found == {name: expected for name, (_, expected) in charts.items()}


def test_a_given_date_takes_in_no_return_on_that_day_and_none_precedes_the_notes(tmp_path):
    (tmp_path / "o.csv").write_text("patient_id,discharged,readmitted\np,2014-06-01,0\np,2015-01-10,1\n")
    stays, notes = [stay("p", 0, 9.4), stay("p", 9.9, 20)], [Writer().summary("p", "n", 1, [])]
    rows = rows_of(tmp_path, stays, notes, "--outcomes", "o.csv")
    assert [(row["discharged"], row["admissions_past_year"]) for row in rows] == [(at(9.4), "1")]


def test_outcomes_are_read_as_spreadsheets_save_them_or_refused_with_the_line(tmp_path):
    notes, path = (
        [Writer().summary(patient, "n", 9.5, ["concept.nonadherence"]) for patient in "ab"],
        tmp_path / "o.csv",
    )
    path.write_text("patient_id,discharged,readmitted\na,2015-01-10,1\nb,2015-01-10T13:00:00Z,0\nb,2015-03-01,\n")
    clean = rows_of(tmp_path, [], notes, "--outcomes", path)
    assert [(row["readmitted"], row["admissions_past_year"]) for row in clean] == [("1", ""), ("0", "")]
    assert all(float(row["concept.nonadherence"]) > 0.9 for row in clean)
    saved = "Our outcomes;;\r\n\r\nReadmitted;Patient ID;Ward;Discharged\r\n"
    saved += "Yes; a ;x;2015/01/10 00:00:00\r\n;;;\r\nFALSE;b;x;2015-01-10 13:00"
    path.write_text(saved, encoding="utf-16")
    assert rows_of(tmp_path, [], notes, "--outcomes", path) == clean
    assert rows_of(tmp_path, [], notes, "--outcomes", path, "--utc-offset", "-05:00")[1]["discharged"][11:16] == "18:00"
    for rows, cause in [
        ("SECRET,01/02/2015,1", "o.csv:2: `discharged` must start with the year"),
        ('a,2015-01-02,1,"SECRET\nb,2015-01-02,1\nc,2015-01-02,1', "o.csv:2: a quotation mark is not closed"),
        ("SECRET,2015-01-02,SECRET", "o.csv:2: `readmitted` must be"),
        ("SECRET,2015-01-02,1\nSECRET,2015-01-02,0", "o.csv:3: an earlier row"),
    ]:
        path.write_text("patient_id,discharged,readmitted\n" + rows)
        said = notepulse("fit", "risk", "--outcomes", path, text=lines(notes), folder=tmp_path, status=2)
        assert cause in said and "SECRET" not in said
