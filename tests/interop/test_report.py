"""The ward report, in Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from conftest import MARKUP, ODD_PATIENT, ODD_TEXT, lines, notepulse

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of some events, and afterwards checks that it asked for nothing and logged no error."""
    page, path, requests, errors = browser.new_page(), tmp_path / "report.html", set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("console", lambda message: errors.append(message.text))

    def open_report(events):
        path.write_text(notepulse("export", "--format", "html", text=events), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    assert (requests, errors) == ({path.as_uri()}, [])
    page.close()


def section(page, name):
    return page.locator("section.patient").filter(has=page.locator("h2", has_text=name))


def test_the_ward_is_listed_by_risk_and_nothing_that_is_gone_shows(show, events):
    page = show(events)
    names, scores = (page.locator(f".ward {part}").all_text_contents() for part in (".name", ".tier b"))
    assert names[0] == "Tobias Nakamura" and len(names) == 7 and "old id" not in names
    assert scores == sorted(scores, key=int, reverse=True)
    assert "GONE" not in page.content() and "killing herself" not in page.content()
    assert page.locator(".ward tr", has_text="Imogen").locator(".chip.past").count() == 1
    assert page.locator(".ward tr", has_text="Tobias").locator(".chip").first.text_content() == "violence risk · urgent"


def test_ids_and_note_text_stay_text(show, events):
    page = show(events)
    assert page.title() == "Ward report" and page.locator("img, script, body style").count() == 0
    assert ODD_PATIENT in page.locator(".ward .name").all_text_contents()
    odd = section(page, "calc")
    assert odd.locator(".text").text_content() == ODD_TEXT.replace("\x00", "")
    assert odd.locator(".note summary").text_content().count(MARKUP) == 2
    assert odd.locator(".text mark.present").first.text_content() == "insomnia"


def test_denied_past_and_other_mentions_look_different_and_say_so(show, events):
    marks = section(show(events), "calc").locator(".text mark")
    read = """mark => {
        const style = getComputedStyle(mark);
        const look = style.backgroundColor + style.textDecorationLine + style.fontStyle;
        return [look, getComputedStyle(mark, '::after').content];
    }"""
    terms = ["insomnia", "suicidal ideation", "hallucinations", "panic attacks", "depression"]
    looks, labels = zip(*(marks.filter(has_text=term).first.evaluate(read) for term in terms), strict=True)
    assert len(set(looks[:4])) == 4 and looks[4] != looks[0]
    assert labels[:4] == ("none", "none", '"denied"', '"past"') and "other person" in labels[4]


def test_the_timeline_has_the_score_and_seven_domains_and_leads_to_the_notes(show, events):
    page = show(events)
    page.locator(".ward").get_by_text("Tobias Nakamura").click()
    tobias = section(page, "Tobias")
    labels = tobias.locator(".timeline text").all_text_contents()
    assert {"appearance", "mood", "interpersonal", "substance use", "occupation", "thought content"} < set(labels)
    heights = [point.bounding_box()["y"] for point in tobias.locator(".timeline .point").all()]
    assert "thought process" in labels and len(heights) == 7 and heights[0] > heights[-1] + 50
    first_note = tobias.locator(".text", has_text="Planned admission")
    assert not first_note.is_visible()
    tobias.locator(".timeline a .up").first.click()
    first_note.wait_for(state="visible")
    assert page.evaluate(
        "[...document.querySelectorAll('a[href]')].every(a => document.querySelector(a.getAttribute('href')))"
    )


def test_it_fits_a_phone(show, events):
    page = show(events)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_risks_alone_or_events_without_text_still_make_a_report(show, ward):
    events = notepulse("annotate", text=ward)
    assert "annotate --with-text" in section(show(events), "Tobias").locator(".text").first.text_content()
    tobias = section(show(notepulse("risk", text=events)), "Tobias")
    assert tobias.locator(".timeline .down").count() > 5 and "kill his roommate" in tobias.text_content()


def test_an_alert_from_a_note_with_a_mistyped_year_is_not_greyed(show):
    notes = [{"time": "2020-01-01T00:00:00Z", "text": "Calm."}, {"time": "2202-01-01T00:00:00Z", "text": "Suicidal."}]
    page = show(
        notepulse("annotate", text=lines(note | {"patient_id": "p", "note_id": note["text"]} for note in notes))
    )
    assert page.locator(".ward .chip").get_attribute("class").split() == ["chip", "urgent"]
