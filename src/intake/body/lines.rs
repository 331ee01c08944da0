//! Lays out marked-up text as lines, in the forms that the splitter and the cues know from typed notes.

const LONGEST_LABEL: usize = 100;
const LONGEST_COLUMN_NAME: usize = 30;
const TICKS: [&str; 7] = ["X", "x", "✓", "✔", "☒", "☑", "[x]"];
const EMPTY_BOXES: [&str; 3] = ["☐", "□", "[ ]"];

/// What lies between two words.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::intake) enum Gap {
    #[default]
    None,
    Space,
    Line,
    Paragraph,
}

#[derive(Default)]
struct Table {
    /// Where the cells of the open row start in the text.
    cells: Vec<usize>,
    /// Whether a cell of the open row is not a column's name.
    has_data: bool,
    /// The cells of the first row that has several.
    columns: Vec<String>,
}

#[derive(Default)]
pub(in crate::intake) struct Lines {
    text: String,
    /// Written only once a word follows, and so is `marker`.
    gap: Gap,
    marker: Option<String>,
    /// For each open list, the last number if it is numbered.
    lists: Vec<Option<usize>>,
    tables: Vec<Table>,
}

impl Lines {
    /// Adds text in which any run of white space is one space.
    pub fn words(&mut self, text: &str) {
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.gap(Gap::Space);
            }
            self.push(word);
        }
    }

    /// Adds text with its own line breaks.
    pub fn preformatted(&mut self, text: &str) {
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.line_break();
            }
            self.spaced(line);
        }
    }

    /// Adds text with the spaces between its words.
    pub fn spaced(&mut self, text: &str) {
        let words = text.trim();
        if text.starts_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
        self.push(words);
        if text.ends_with(char::is_whitespace) {
            self.gap(Gap::Space);
        }
    }

    fn push(&mut self, word: &str) {
        if word.is_empty() {
            return;
        }
        // An empty line would cut a list off from the "Denies:" that leads into it.
        let goes_on = self.text.ends_with(':') && self.marker.is_some() || word.starts_with(['-', '•', '·']);
        self.text += match std::mem::take(&mut self.gap) {
            _ if self.text.is_empty() => "",
            Gap::None => "",
            Gap::Space => " ",
            Gap::Paragraph if !goes_on && self.lists.is_empty() => "\n\n",
            Gap::Line | Gap::Paragraph => "\n",
        };
        self.text.extend(self.marker.take());
        self.text += word;
    }

    /// Asks for at least this gap before the next word.
    pub fn gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    /// Ends the line, also an empty one.
    pub fn line_break(&mut self) {
        self.gap = if self.gap >= Gap::Line { Gap::Paragraph } else { Gap::Line };
    }

    pub fn heading(&mut self, title: &str) {
        if !title.trim().is_empty() {
            self.gap(Gap::Paragraph);
            self.words(title);
            self.end_heading();
        }
    }

    /// Only with its colon does a heading that no rule lists end the section before it.
    pub fn end_heading(&mut self) {
        if self.gap < Gap::Line && self.text.ends_with(|c: char| c.is_alphanumeric() || c == ')') {
            self.text.push(':');
        }
        self.gap(Gap::Line);
    }

    pub fn start_list(&mut self, is_numbered: bool) {
        self.lists.push(is_numbered.then_some(0));
    }

    pub fn start_item(&mut self) {
        self.gap(Gap::Line);
        self.marker = Some(match self.lists.last_mut() {
            Some(Some(number)) => {
                *number += 1;
                format!("{number}. ")
            }
            _ => "- ".into(),
        });
    }

    pub fn end_list(&mut self) {
        self.lists.pop();
        self.marker = None;
        self.gap(Gap::Line);
    }

    /// Opens a table, and says how many are open.
    pub fn start_table(&mut self) -> usize {
        self.tables.push(Table::default());
        self.tables.len()
    }

    pub fn is_in_row(&self) -> bool {
        self.tables.last().is_some_and(|table| !table.cells.is_empty())
    }

    pub fn start_cell(&mut self, is_header: bool) {
        if self.tables.is_empty() {
            self.start_table();
        }
        self.gap(Gap::Line);
        if let Some(table) = self.tables.last_mut() {
            table.cells.push(self.text.len());
            table.has_data |= !is_header;
        }
    }

    /// Puts the row's cells on one line.
    pub fn end_row(&mut self) {
        self.gap(Gap::Line);
        let Some(table) = self.tables.last_mut() else { return };
        let mut bounds = std::mem::take(&mut table.cells);
        bounds.push(self.text.len());
        let cells: Vec<&str> = bounds.windows(2).map(|cell| self.text[cell[0]..cell[1]].trim()).collect();
        let row = table.row(&cells);
        let start = self.text.len() - self.text[bounds[0]..].trim_start().len();
        self.text.replace_range(start.., &row);
    }

    pub fn end_table(&mut self) {
        self.end_row();
        self.tables.pop();
    }

    pub fn finish(mut self) -> String {
        while !self.tables.is_empty() {
            self.end_table();
        }
        self.text
    }
}

impl Table {
    fn row(&mut self, cells: &[&str]) -> String {
        let is_grid = |index: usize| index > 0 && self.columns.len() == cells.len() && cells.len() > 2;
        let is_ticked = (0..cells.len()).any(|index| is_grid(index) && TICKS.contains(&cells[index]));
        // In a grid of answers, a tick means the name of its column.
        let read = cells.iter().enumerate().map(|(index, &cell)| match self.columns.get(index) {
            Some(name) if is_grid(index) && TICKS.contains(&cell) && !name.is_empty() => name,
            _ if is_ticked && EMPTY_BOXES.contains(&cell) => "",
            _ => cell,
        });
        let filled: Vec<&str> = read.filter(|cell| !cell.is_empty()).collect();
        let has_data = std::mem::take(&mut self.has_data);
        let is_layout = filled.iter().any(|cell| cell.contains('\n'));
        let row = match filled[..] {
            // "Diagnosis: Age" would be taken for a heading, and end the family history that the table is in.
            _ if !has_data => filled.join(" | "),
            [mark, item] if TICKS[2..].contains(&mark) || EMPTY_BOXES.contains(&mark) => format!("{mark} {item}"),
            // Such a table only lays out the page.
            [_, _, _, ..] if is_layout => filled.join("\n"),
            [label, ref answers @ ..] if is_label(label) && !answers.is_empty() => {
                let colon = if label.ends_with([':', '?']) { "" } else { ":" };
                format!("{label}{colon} {}", answers.join("; "))
            }
            _ => filled.join(if is_layout { "\n" } else { "; " }),
        };
        if self.columns.is_empty() && filled.len() > 1 {
            let name = |cell: &&str| if cell.len() <= LONGEST_COLUMN_NAME { cell.to_string() } else { String::new() };
            self.columns = cells.iter().map(name).collect();
        }
        row
    }
}

fn is_label(cell: &str) -> bool {
    cell.len() <= LONGEST_LABEL
        && cell.starts_with(char::is_alphanumeric)
        && !cell.contains('\n')
        && !cell.ends_with('.')
}
