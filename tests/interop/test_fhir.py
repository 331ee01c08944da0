"""The FHIR export, read by two independent libraries: fhirclient has R4's structures, fhir.resources its formats."""

from collections import Counter

import pytest
from fhir.resources.R4B import get_fhir_model_class
from fhirclient.models.fhirabstractbase import FHIRValidationError
from fhirclient.models.fhirelementfactory import FHIRElementFactory

from conftest import ODD_PATIENT, PROJECT, notepulse, parsed


def validate(resource):
    FHIRElementFactory.instantiate(resource["resourceType"], resource).as_json()
    get_fhir_model_class(resource["resourceType"]).model_validate(resource)


def leaves(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [leaf for child in children for leaf in leaves(child)] or [value]


@pytest.fixture(scope="module")
def resources(events):
    return parsed(notepulse("export", "--format", "fhir", text=events))


def of(resources, kind, patient):
    own = (it for it in resources if it["subject"].get("identifier") == {"value": patient})
    return [resource for resource in own if resource["resourceType"] == kind]


def test_every_resource_is_valid_and_has_an_id_of_its_own(resources):
    for resource in resources:
        validate(resource)
    assert not [leaf for leaf in leaves(resources) if leaf in (None, "", [], {}) or "GONE" in str(leaf)]
    assert len({resource["id"] for resource in resources}) == len(resources)
    assert Counter(resource["resourceType"] for resource in resources).keys() == {
        "Observation",
        "RiskAssessment",
        "Flag",
    }


def test_the_libraries_do_refuse_a_wrong_resource(resources):
    with pytest.raises(FHIRValidationError):
        validate(resources[0] | {"unknown": 1})
    with pytest.raises(ValueError):
        validate(resources[0] | {"id": "no spaces"})


def test_only_an_active_finding_has_a_standard_code_and_note_text_is_no_markdown(resources):
    found = {it["code"]["coding"][0]["code"]: it for it in reversed(of(resources, "Observation", ODD_PATIENT))}
    assert found["insomnia"]["code"]["coding"][1]["code"].startswith("HP:")
    assert found["hallucinations"]["valueCodeableConcept"]["coding"][0]["code"] == "absent"
    assert all(len(found[concept]["code"]["coding"]) == 1 for concept in ("hallucinations", "panic", "depressed_mood"))
    assert "focus" in found["depressed_mood"] and "focus" not in found["insomnia"]
    annotations = " ".join(note["text"] for resource in resources for note in resource.get("note", []))
    assert "\\<img" in annotations and "<" not in annotations.replace("\\<", "")


def test_flags_follow_their_alerts(resources):
    def flags(patient):
        return [(flag["code"]["coding"][0]["code"], flag["status"]) for flag in of(resources, "Flag", patient)]

    assert flags("Imogen Farrow") == [("suicide_risk", "active"), ("readmission_risk", "inactive")]
    assert flags("Adaeze Lindgren")[0] == ("suicide_risk", "entered-in-error")
    assert "wants to die" in of(resources, "Flag", "Imogen Farrow")[0]["code"]["text"]


def test_only_a_fitted_model_gives_a_probability_and_given_risks_are_used(resources, events):
    last = of(resources, "RiskAssessment", "Tobias Nakamura")[-1]["prediction"][0]
    assert "probabilityDecimal" not in last and last["qualitativeRisk"]["coding"][0]["code"] == "high"
    risks = notepulse("risk", "--risk-model", PROJECT / "tests/stored/risk-model-1.toml", text=events)
    fitted = of(
        parsed(notepulse("export", "--format", "fhir", text=events + risks)), "RiskAssessment", "Tobias Nakamura"
    )
    validate(fitted[-1])
    given = [it for it in parsed(risks) if it["type"] == "risk" and it["patient_id"] == "Tobias Nakamura"]
    assert [it["prediction"][0]["probabilityDecimal"] for it in fitted] == [risk["score"] for risk in given]


def test_a_risk_that_rested_on_a_retracted_note_is_in_error_and_says_nothing(resources):
    assessments = of(resources, "RiskAssessment", "Adaeze Lindgren")
    void = [it for it in assessments if it["status"] == "entered-in-error"]
    assert [sorted(it) for it in void] == [["id", "resourceType", "status", "subject"]]
    assert "Suicidal" not in str(assessments)


def test_an_input_without_the_alerts_topic_still_has_its_safety_flags(events):
    risks = "".join(line + "\n" for line in notepulse("risk", text=events).split("\n") if '"type":"risk"' in line)
    flags = of(parsed(notepulse("export", "--format", "fhir", text=events + risks)), "Flag", "Tobias Nakamura")
    assert [flag["code"]["coding"][0]["code"] for flag in flags] == ["suicide_risk", "violence_risk"]
