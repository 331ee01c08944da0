//! Lays out marked-up text as lines, in the forms that the splitter and the cues know from typed notes.

use super::table::Table;

const SHORTEST_WRAPPED_LINE: usize = 45;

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
struct OpenTable {
    table: Table,
    /// Where the cells of the open row start in the text.
    cells: Vec<usize>,
    /// Whether a cell of the open row is not a column's name.
    has_data: bool,
    /// Where the row before lies in the text, if it is a header.
    header: Option<std::ops::Range<usize>>,
}

#[derive(Default)]
pub(in crate::intake) struct Lines {
    text: String,
    /// Written only once a word follows, and so is `marker`.
    gap: Gap,
    marker: Option<String>,
    /// For each open list, the last number if it is numbered.
    lists: Vec<Option<usize>>,
    tables: Vec<OpenTable>,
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
        let goes_on =
            goes_on || self.gap == Gap::Paragraph && self.is_wrapped() && word.starts_with(char::is_lowercase);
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

    /// Whether the last line is long and unfinished, as where each line of wrapped text is a paragraph.
    fn is_wrapped(&self) -> bool {
        let length = self.text.bytes().rev().take(SHORTEST_WRAPPED_LINE).take_while(|&byte| byte != b'\n').count();
        length == SHORTEST_WRAPPED_LINE && self.text.ends_with(|c: char| c.is_alphabetic() || c == ',')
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

    pub fn checkbox(&mut self, is_ticked: bool) {
        self.spaced(if is_ticked { " [x] " } else { " [ ] " });
    }

    pub fn start_table(&mut self) {
        self.tables.push(OpenTable::default());
    }

    pub fn open_tables(&self) -> usize {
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
        let Some(open) = self.tables.last_mut().filter(|open| !open.cells.is_empty()) else { return };
        let (mut bounds, is_header) = (std::mem::take(&mut open.cells), !std::mem::take(&mut open.has_data));
        bounds.push(self.text.len());
        let cells: Vec<&str> = bounds.windows(2).map(|cell| self.text[cell[0]..cell[1]].trim()).collect();
        let row = open.table.row(&cells, is_header);
        let own_start = self.text.len() - self.text[bounds[0]..].trim_start().len();
        // By itself, a header such as "Date | Suicidal ideation" would be a finding.
        let header = open.header.take().filter(|header| row.has_names && header.end == bounds[0]);
        let start = header.map_or(own_start, |header| header.start);
        self.text.replace_range(start.., &row.text);
        open.header = row.may_ask.then_some(start..self.text.len());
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
