//! Laying text out for a person. Text from users, tools and models goes through [`paint`], so it can hold no
//! control sequence of its own.

use std::fmt::Display;

use anstyle::AnsiColor;
pub use anstyle::Style;
use belay_ir::text;
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARY: Style = AnsiColor::Yellow.on_default();
pub const NOTED: Style = AnsiColor::Cyan.on_default();

const LABEL_WIDTH: usize = 11;

/// Whoever shows the text strips the colour again where it is not wanted.
pub fn paint(style: Style, words: impl Display) -> String {
    painted(style, &words.to_string())
}

// Kept apart from `paint` and `row`, which are compiled once for each type that they are given.
fn painted(style: Style, words: &str) -> String {
    format!("{style}{}{style:#}", text::printable(words))
}

pub fn without_colour(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}

/// An indented line with a label. Further lines of the text stay in its column, so none can pass for a label.
pub fn row(style: Style, label: &str, words: impl Display) -> String {
    labelled(style, label, &words.to_string())
}

fn labelled(style: Style, label: &str, words: &str) -> String {
    let words = painted(if style == DIM { DIM } else { PLAIN }, words.trim_end());
    let words = words.replace('\n', &format!("\n  {:LABEL_WIDTH$} ", ""));
    format!("  {} {words}\n", painted(style, &format!("{label:LABEL_WIDTH$}")))
}

/// Columns that line up in any script. Each row has one style.
#[derive(Default)]
pub struct Table(Vec<(Style, Vec<String>)>);

impl Table {
    pub fn with_header(style: Style, titles: &[&str]) -> Self {
        let mut table = Self::default();
        table.push(style, titles);
        table
    }

    pub fn push(&mut self, style: Style, cells: &[&str]) {
        let one_line = |cell: &&str| text::printable(cell).replace(['\n', '\t'], " ");
        self.0.push((style, cells.iter().map(one_line).collect()));
    }

    pub fn render(&self) -> String {
        let mut widths: Vec<usize> = Vec::new();
        for (_, cells) in &self.0 {
            widths.resize(widths.len().max(cells.len()), 0);
            for (width, cell) in widths.iter_mut().zip(cells) {
                *width = cell.width().max(*width);
            }
        }
        let mut lines = String::new();
        for (style, cells) in &self.0 {
            let mut line = String::new();
            for (width, cell) in widths.iter().zip(cells) {
                line += &format!("  {cell}{}", " ".repeat(width - cell.width()));
            }
            lines += &painted(*style, line.trim_end());
            lines.push('\n');
        }
        lines
    }
}

/// As in "1 run" and "2 runs".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Text for an XML element or attribute.
pub fn xml(words: &str) -> String {
    let safe = text::printable(words).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    safe.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Quoted, if a POSIX shell would read it as anything but itself.
pub fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "/._-:".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
