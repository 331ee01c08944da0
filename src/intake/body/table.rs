//! Writes a table's row as the line of a typed form, so that an answer stays with its question.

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
    has_header: bool,
}

pub(super) struct Row {
    pub text: String,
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
        // A row of answers that starts with a date or with an answer has its questions in the header.
        let is_unlabelled = cells.first().is_some_and(|first| {
            is_answer(first) || first.starts_with(|c: char| c.is_ascii_digit()) && first.contains(['/', '-'])
        });
        if !is_header
            && self.has_header
            && is_unlabelled
            && cells.len() == self.columns.len()
            && filled().any(is_answer)
        {
            let lines = self.columns.iter().zip(cells).filter(|(_, cell)| !cell.is_empty());
            let lines: Vec<_> = lines.map(|(name, cell)| line(&[name, cell])).collect();
            return Row { text: lines.join("\n"), has_names: true };
        }
        if is_header || names_answers {
            let name = |cell: &&str| if cell.len() <= LONGEST_COLUMN_NAME { cell.to_string() } else { String::new() };
            (self.columns, self.has_header) = (cells.iter().map(name).collect(), is_header);
        }
        // "Diagnosis: Age" would be taken for a heading, and end the family history that the table is in.
        let text =
            if is_header { filled().collect::<Vec<_>>().join(" | ") } else { line(&self.with_ticks_named(cells)) };
        Row { text, has_names: false }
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
