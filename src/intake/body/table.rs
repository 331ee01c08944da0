//! Writes a table's row as the line of a typed form, so that an answer stays with its question.

use std::sync::LazyLock;

use regex::Regex;

use crate::intake::pattern;

static DANGER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i:suicid|homicid|self.?harm)|\b[SH]I\b"));

const LONGEST_LABEL: usize = 100;
const LONGEST_COLUMN_NAME: usize = 40;
const TICKS: [&str; 8] = ["X", "x", "✓", "✔", "☒", "☑", "■", "[x]"];
const EMPTY_BOXES: [&str; 3] = ["☐", "□", "[ ]"];
const ANSWERS: [&str; 16] = [
    "yes", "no", "y", "n", "present", "absent", "denied", "denies", "none", "never", "unknown", "current", "past",
    "mild", "moderate", "severe",
];

#[derive(Default)]
pub(super) struct Table {
    /// The names of the columns, from the latest row that gave them.
    columns: Vec<String>,
    /// The top row, or the latest header.
    questions: Vec<String>,
    has_header: bool,
    has_rows: bool,
}

pub(super) struct Row {
    pub text: String,
    /// Whether it may hold the questions of the row below.
    pub may_ask: bool,
    /// Whether it repeats the names of the columns, so that the header need not stand by itself.
    pub has_names: bool,
}

impl Table {
    pub fn row(&mut self, cells: &[&str], is_header: bool) -> Row {
        let filled = || cells.iter().copied().filter(|cell| !cell.is_empty());
        let has_marks = filled().any(is_mark);
        let names_answers = !has_marks
            && filled().filter(|cell| is_answer(cell)).count() > 1
            && cells.windows(2).all(|two| two[0] != two[1]);
        // The questions are in the top row if the answers start with a date or an answer, or if it names a danger.
        let is_unlabelled = cells.first().is_some_and(|first| {
            is_answer(first) || first.starts_with(|c: char| c.is_ascii_digit()) && first.contains(['/', '-'])
        });
        let is_below_questions = !is_header && cells.len() == self.questions.len() && filled().any(is_answer);
        // Without header cells, "Risk | Suicide" is a question and its answer.
        let is_about_danger =
            |(question, cell): (&String, &&str)| self.has_header && is_answer(cell) && DANGER.is_match(question);
        let asks_itself = || cells.iter().any(|cell| DANGER.is_match(cell));
        if is_below_questions
            && (is_unlabelled || self.questions.iter().zip(cells).any(is_about_danger))
            && !asks_itself()
        {
            let lines = self.questions.iter().zip(cells).filter(|(_, cell)| !cell.is_empty() || !self.has_header);
            let lines: Vec<_> = lines.map(|(name, cell)| line(&[name, cell])).collect();
            return Row { text: lines.join("\n"), may_ask: false, has_names: true };
        }
        let is_first = !std::mem::replace(&mut self.has_rows, true);
        let are_labels = !has_marks && !filled().any(is_answer) && cells.iter().all(|cell| is_label(cell));
        let may_ask = (is_header || is_first && are_labels) && cells.iter().all(|cell| cell.len() <= LONGEST_LABEL);
        if may_ask {
            (self.questions, self.has_header) = (cells.iter().map(|cell| cell.to_string()).collect(), is_header);
        }
        if is_header || names_answers {
            let name = |cell: &&str| if cell.len() <= LONGEST_COLUMN_NAME { cell.to_string() } else { String::new() };
            self.columns = cells.iter().map(name).collect();
        }
        // "Diagnosis: Age" would be taken for a heading, and end the family history that the table is in.
        let text =
            if is_header { filled().collect::<Vec<_>>().join(" | ") } else { line(&self.with_ticks_named(cells)) };
        Row { text, may_ask, has_names: false }
    }

    /// In a grid of answers, a tick means the name of its column. A header may lack the column of the questions.
    fn with_ticks_named<'a>(&'a self, cells: &[&'a str]) -> Vec<&'a str> {
        let name = |index: usize| {
            let name = self.columns.get((index + self.columns.len()).checked_sub(cells.len())?)?;
            Some(name.as_str())
                .filter(|name| index > 0 && cells.len() > 2 && !name.is_empty() && TICKS.contains(&cells[index]))
        };
        let has_own_words = cells.windows(2).any(|two| is_mark(two[0]) && is_answer(two[1]))
            || cells.first().is_some_and(|first| is_mark(first));
        if has_own_words || (0..cells.len()).all(|index| name(index).is_none()) {
            return cells.to_vec();
        }
        (0..cells.len())
            .map(|index| name(index).unwrap_or(cells[index]))
            .filter(|cell| !EMPTY_BOXES.contains(cell))
            .collect()
    }
}

fn line(cells: &[&str]) -> String {
    let filled: Vec<&str> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
    let is_layout = filled.iter().any(|cell| cell.contains('\n'));
    let is_list = |mark: usize| {
        filled.len().is_multiple_of(2) && filled.chunks(2).all(|two| is_box(two[mark]) && !is_mark(two[1 - mark]))
    };
    match filled[..] {
        _ if is_list(0) || is_list(1) => filled.chunks(2).map(|two| two.join(" ")).collect::<Vec<_>>().join("\n"),
        // Such a table only lays out the page.
        [_, _, _, ..] if is_layout => filled.join("\n"),
        [label, ref answers @ ..] if is_label(label) && !answers.is_empty() => {
            let colon = if label.ends_with([':', '?']) { "" } else { ":" };
            format!("{label}{colon} {}", answers.join(if answers.iter().any(|cell| is_box(cell)) { " " } else { "; " }))
        }
        _ => filled.join(if is_layout { "\n" } else { "; " }),
    }
}

fn is_mark(cell: &str) -> bool {
    TICKS.contains(&cell) || EMPTY_BOXES.contains(&cell)
}

fn is_box(cell: &str) -> bool {
    is_mark(cell) && !cell.eq_ignore_ascii_case("x")
}

fn is_answer(cell: &str) -> bool {
    ANSWERS.iter().any(|answer| answer.eq_ignore_ascii_case(cell))
}

fn is_label(cell: &str) -> bool {
    cell.len() <= LONGEST_LABEL
        && cell.starts_with(char::is_alphanumeric)
        && !cell.contains('\n')
        && !cell.ends_with('.')
}
