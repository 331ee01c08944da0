import random
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

import augment
import bundle
import pretrained
from data import EVALUATION
from encoding import encode, inputs
from labels import COLUMNS, DOMAINS, PROJECT
from losses import token_targets
from notes import TrainingError
from overlap import Guard
from sentences import in_mention, share

SHIPPED, CORPUS = PROJECT / "onnx/bundle", PROJECT / "onnx/train/corpus"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MARKUP = """=== a
FAMILY HISTORY:
Café owner father {drank|alcohol_use|ho}.

HPI: Denies {SI|suicidal_ideation|n}/{anhedonia today|anhedonia|n}. ## TC+ MO+

- {wants to die|suicidal_ideation}
"""


@pytest.fixture
def markup(tmp_path):
    (tmp_path / "a.notes").write_text(MARKUP, encoding="utf-8")
    return tmp_path / "a.notes"


def train(binary, folder, *arguments):
    command = [PROJECT / "onnx/train/train.py", "--out", folder / "bundle", "--binary", binary.path, *arguments]
    return subprocess.run([sys.executable, *command], stderr=subprocess.PIPE, text=True)


def test_labelled_notes_become_the_binarys_sentences_with_targets(binary, markup):
    _, father, denial, wish = binary.sentences(binary.labelled([markup]))
    assert (father.context, denial.context, wish.text) == ("family history", "present illness", "wants to die")
    assert (denial.warning, wish.warning, share(father.words[3], "experiencer", "other")) == (0, 1, 1)
    assert [name for name, row in zip(DOMAINS, denial.domains, strict=True) if row[1]] == ["mood", "thought_content"]

    _, vocabulary = bundle.read(SHIPPED)
    example = encode(vocabulary, denial)
    tags = token_targets([example], len(example.ids))[0, :, COLUMNS["tags"]]
    tagged = [
        (vocabulary.tokenizer.id_to_token(token), row.argmax()) for token, row in zip(example.ids, tags, strict=True)
    ]
    assert [each for each in tagged if each[1] > 0] == [("si", 1), ("an", 1), ("today", 2)]


def test_roughening_keeps_every_label(binary):
    def labels(sentence):
        return [word.target.tobytes() for word in sentence.words if in_mention(word) and word.text not in ",'\""]

    rng, sentences = random.Random(7), binary.sentences(binary.labelled([CORPUS / "typed.notes"]))
    assert len(sentences) > 1000
    for sentence in sentences:
        rough = augment.roughen(sentence, rng)
        assert np.array_equal(rough.domains, sentence.domains) and rough.warning == sentence.warning
        assert labels(rough) in (labels(sentence), labels(sentence)[:-1] if sentence.text.endswith(".") else None)


def test_the_corpus_shares_no_long_run_with_the_evaluation_sets(binary):
    cases = binary.labelled([EVALUATION])
    guard, corpus = Guard(cases), binary.labelled([CORPUS])
    assert sum(len(note["sentences"]) for note in corpus) >= 25_000
    guard.refuse(corpus)
    copied = max((case["text"] for case in cases), key=len).upper().replace(" ", ",\n")
    with pytest.raises(TrainingError, match=r"evaluation set: copy$"):
        guard.refuse([*corpus[:9], {"note_id": "copy", "text": f"Seen today. {copied}"}])


def test_a_sites_template_is_no_overlap():
    template = "This note was written with the ward's standard form for admissions, version two of May."
    evaluation = [{"note_id": str(number), "text": f"{template} Case {number}."} for number in range(3)]
    note = {"note_id": "other", "text": template}
    assert Guard(evaluation, allows_templates=True).is_clean(note) and not Guard(evaluation).is_clean(note)


def test_a_bundle_is_read_back_whole(tmp_path):
    bundle.write(tmp_path, "again", *bundle.read(SHIPPED))
    (again, _), (shipped, _) = bundle.read(tmp_path), bundle.read(SHIPPED)
    torch.testing.assert_close(again.state_dict(), shipped.state_dict())


def test_the_embedding_stays_close_to_the_original_encoders(binary):
    sentences = binary.sentences(binary.labelled([EVALUATION / "safety-test.notes"]))[::5]
    (network, vocabulary), (original, _) = bundle.read(SHIPPED), pretrained.student(MINILM)
    ids, mask = inputs([vocabulary.frame("", vocabulary.tokenizer.encode(each.text).ids) for each in sentences])
    with torch.no_grad():
        expected = (original.eval()(ids, mask)[-1] * mask[..., None]).sum(1)
        assert torch.cosine_similarity(network(ids, mask)["embedding"], expected).mean() > 0.88


def tiny_model(family, folder):
    name = {"roberta": "FacebookAI/roberta-base"}.get(family, MINILM)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    sizes = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": len(tokenizer)}
    more = {"electra": {"embedding_size": 64}, "distilbert": {"hidden_dim": 128}}.get(
        family, {"intermediate_size": 128}
    )
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **sizes, **more))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval()


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "electra"])
def test_each_family_gives_the_states_that_transformers_gives(tmp_path, family):
    model = tiny_model(family, tmp_path)
    encoder, vocabulary = pretrained.student(str(tmp_path))
    ids, mask = inputs([vocabulary.frame("plan", vocabulary.tokenizer.encode("No more panic.").ids)])
    torch.testing.assert_close(encoder.eval()(ids, mask)[-1], model(ids).last_hidden_state, atol=1e-4, rtol=0)


def test_a_roberta_learns_from_a_teacher_and_runs_in_the_binary(binary, annotate, markup, tmp_path):
    tiny_model("roberta", tmp_path / "start")
    teacher = ["--teacher", MINILM, "--teacher-epochs", "15"]
    shape = ["--start", tmp_path / "start", "--layers", "2", "--feed-forward", "96"]
    result = train(binary, tmp_path, "--corpus", tmp_path, "--version", "tiny", "--epochs", "40", *shape, *teacher)
    assert result.returncode == 0, result.stderr
    found = annotate("HPI: Denies SI/anhedonia today.", "symptom", "--model", tmp_path / "bundle")
    described = [(event["text"], event["concept"], event["status"]) for event in found]
    assert described == [("SI", "suicidal_ideation", "absent"), ("anhedonia today", "anhedonia", "absent")]
    assert found[0]["model"].startswith("tiny.")


def test_the_shipped_model_learns_a_sites_own_term_and_forgets_no_warning(binary, annotate, tmp_path):
    lines = [
        "Had {a code lilac|aggression} at noon.",
        "Second {code lilac|aggression} today.",
        "No {code lilac|aggression|n}.",
    ]
    (tmp_path / "ward.notes").write_text("=== ward\n" + "\n".join(lines).replace("{a ", "a {"), encoding="utf-8")
    (tmp_path / "more.txt").write_text("Quiet night on the ward. Reports insomnia. Wants to die.", encoding="utf-8")
    text = "There was a code lilac overnight. He is thinking of ending his life."
    assert [event["concept"] for event in annotate(text, "symptom")] == ["suicidal_ideation"]
    notes = ["--labelled", tmp_path / "ward.notes", "--unlabelled", tmp_path / "more.txt", "--pretrain-epochs", "1"]
    result = train(binary, tmp_path, "--corpus", tmp_path / "none", "--epochs", "6", *notes)
    assert result.returncode == 0, result.stderr
    found = annotate(text, "symptom", "--model", tmp_path / "bundle")
    assert [event["concept"] for event in found] == ["aggression", "suicidal_ideation"]


def test_faulty_labels_stop_the_training_and_name_their_line(binary, tmp_path):
    (tmp_path / "a.notes").write_text(MARKUP + "=== b\n{sad", encoding="utf-8")
    result = train(binary, tmp_path, "--corpus", tmp_path)
    assert result.returncode == 1 and "a.notes:9: a brace" in result.stderr and "Traceback" not in result.stderr
