"""Other people's classifiers in place of the bundle's heads, against what transformers says."""

import subprocess

import pytest
import torch
import transformers

NER = "dslim/bert-base-NER"
SST = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# The entities stand in for symptoms.
CONCEPTS = {"PER": "grief", "LOC": "stress", "ORG": "worry", "MISC": "none"}


def export(name, kind, folder):
    model, tokenizer = kind.from_pretrained(name).eval(), transformers.AutoTokenizer.from_pretrained(name)
    names = ["input_ids", "attention_mask", "token_type_ids"][: 3 if model.config.model_type == "bert" else 2]
    encoded = tokenizer(
        ["One example.", "And another one."], padding=True, return_tensors="pt", return_token_type_ids=True
    )
    tokenizer.save_pretrained(folder)
    model.config.save_pretrained(folder)
    axes = {name: {0: "batch", 1: "sequence"} for name in names}
    sample = {name: encoded[name] for name in names}
    torch.onnx.export(
        model, (), folder / "model.onnx", kwargs=sample, dynamo=False, input_names=names, dynamic_axes=axes
    )


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heads")
    export(NER, transformers.AutoModelForTokenClassification, folder / "ner")
    export(SST, transformers.AutoModelForSequenceClassification, folder / "sst")

    def write(table, export, labels):
        pairs = ", ".join(f'{label} = "{meaning}"' for label, meaning in labels.items())
        (folder / "heads.toml").write_text(f'[{table}]\nfolder = "{export}"\nlabels = {{ {pairs} }}\n')
        return "--heads", folder / "heads.toml"

    return write


def test_a_token_classifier_gives_the_entities_that_transformers_gives(manifest, annotate):
    sentences = [
        "Zoë Wojciechowski flew from São Paulo to New York for the United Nations.",
        "Her German friend Angela Merkel never visited Berlin's Siemens plant.",
        "Nothing else happened.",
    ]
    text, pipeline = " ".join(sentences), transformers.pipeline("ner", NER, aggregation_strategy="first")
    expected = [
        (
            text.index(sentence) + each["start"],
            text.index(sentence) + each["end"],
            concept,
            pytest.approx(each["score"], abs=1e-3),
        )
        for sentence in sentences
        for each in pipeline(sentence)
        if (concept := CONCEPTS[each["entity_group"]]) != "none"
    ]
    found = annotate(text, "symptom", *manifest("symptoms", "ner", CONCEPTS))
    assert len(expected) >= 6 and "+heads." in found[0]["model"]
    assert [(event["start"], event["end"], event["concept"], event["confidence"]) for event in found] == expected


def test_a_long_sentence_loses_no_entity_and_the_bundles_warnings_stay(manifest, annotate):
    text = "he met Mary in Paris, 1, 2, 3, " * 60 + "and so on. Reports insomnia and suicidal ideation."
    found = annotate(text, "symptom", *manifest("symptoms", "ner", CONCEPTS))
    assert [event["text"] for event in found] == ["Mary", "Paris"] * 60 + ["suicidal ideation"]


def test_a_sequence_classifier_gives_the_scores_that_transformers_gives(manifest, annotate):
    sentences = [
        "Her mood is bright and cheerful.",
        "He feels sad and hopeless.",
        "Mood is so-so.",
        "The abdomen is soft.",
    ]
    scored = transformers.pipeline("sentiment-analysis", SST, top_k=None)(sentences)
    flags = manifest("domains.mood", "sst", {"POSITIVE": "positive", "NEGATIVE": "negative"})
    found = [event for event in annotate(" ".join(sentences), "sentiment", *flags) if event["domain"] == "mood"]
    assert [event["text"] for event in found] == sentences[:3]
    for event, scores in zip(found, scored, strict=False):
        expected = {each["label"].lower(): each["score"] for each in scores} | {"neutral": 0}
        assert event["scores"] == pytest.approx(expected, abs=1e-3)

    # With a label for "not in this domain", the classifier decides that too.
    flags = manifest("domains.occupation", "sst", {"POSITIVE": "positive", "NEGATIVE": "none"})
    found = annotate(" ".join(sentences[:2]), "sentiment", *flags)
    assert [event["text"] for event in found if event["domain"] == "occupation"] == sentences[:1]


@pytest.mark.parametrize(
    ("table", "folder", "labels", "message"),
    [
        ("symptoms", "ner", {"PER": "grief"}, "lacks `MISC`"),
        ("symptoms", "ner", CONCEPTS | {"PER": "greif"}, "`greif` is no concept"),
        ("symptoms", "sst", {"POSITIVE": "any", "NEGATIVE": "any"}, "needs a token classifier"),
        ("domains.mood", "sst", {"POSITIVE": "good", "NEGATIVE": "negative"}, "`good` is not positive"),
        ("domains.sleep", "sst", {}, "unknown variant `sleep`"),
        ("symptoms", "missing", {}, "config.json"),
    ],
)
def test_a_wrong_manifest_is_refused_with_its_cause(manifest, binary, table, folder, labels, message):
    command = [binary.path, "annotate", *manifest(table, folder, labels)]
    result = subprocess.run(command, input="Calm.", capture_output=True, text=True)
    assert result.returncode == 2 and message in result.stderr, result.stderr
