//! The quoting that a POSIX shell is in at each template.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::{HOLE, UNCLEAR, eat, next};

#[derive(Clone, Copy)]
pub enum Quoting {
    None,
    Single,
    /// Double quotes, or a here-document.
    Double,
}

impl Quoting {
    /// Expands `variable` to its exact value here: not split, and no pattern.
    pub fn expand(self, variable: &str) -> String {
        match self {
            Self::None => format!("\"${{{variable}}}\""),
            Self::Single => format!("'\"${{{variable}}}\"'"),
            Self::Double => format!("${{{variable}}}"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ShellNesting<'a> {
    /// The script, a subshell or `$(…)`, with the number of open `case` commands, whose patterns end in `)`.
    Commands {
        cases: usize,
    },
    Single,
    Double,
    HereDocument(HereDocument<'a>),
    /// A construct where a value would be evaluated, or is quoted differently from shell to shell.
    Refused {
        end: char,
        name: &'static str,
    },
}

#[derive(Clone, Copy, PartialEq)]
struct HereDocument<'a> {
    delimiter: &'a str,
    strips_tabs: bool,
}

const QUOTES: [char; 3] = ['\'', '"', '\\'];
const COMMANDS: ShellNesting = ShellNesting::Commands { cases: 0 };
const ARITHMETIC: ShellNesting = ShellNesting::Refused { end: ')', name: "arithmetic" };

/// An interpreter and its flags, up to the word that it runs as a program.
static INTERPRETER: LazyLock<Regex> = LazyLock::new(|| {
    let (folder, flags) = (r"(?:[a-z0-9_./]{0,100}/)?", r"(?: +-[a-zA-Z0-9=-]{1,40}){0,8}");
    let takes_c = format!("(?:(?:ba|da|k|z)?sh|python[0-9.]*){flags} +-[a-z]*c");
    let takes_e = format!("(?:node|perl|ruby){flags} +(?:-[a-z]*e|--eval)|node{flags} +(?:-p|--print)");
    Regex::new(&format!("^{folder}(?:{takes_c}|{takes_e}) +")).expect("the pattern is valid")
});

/// Text that is read as code a second time, after its values have been put in.
#[derive(Clone, Copy)]
struct Program {
    /// The number of frames at its command.
    depth: usize,
    ends_at: fn(char) -> bool,
}

impl HereDocument<'_> {
    fn ends_at(self, line: &str) -> bool {
        let line = if self.strips_tabs { line.trim_start_matches('\t') } else { line };
        line.chars().eq(self.delimiter.chars().filter(|character| !QUOTES.contains(character)))
    }
}

#[derive(Default)]
struct Scanner<'a> {
    script: &'a str,
    rest: &'a str,
    program: Option<Program>,
    frames: Vec<ShellNesting<'a>>,
    /// How many of the frames are `Refused`.
    refusing: usize,
    /// Here-documents whose text starts on the next line.
    announced: VecDeque<HereDocument<'a>>,
    found: Vec<Quoting>,
}

/// The quoting at each [`HOLE`] of `script`.
pub fn quotings(script: &str) -> Result<Vec<Quoting>, String> {
    let mut scanner = Scanner { script, rest: script, frames: vec![COMMANDS], ..Scanner::default() };
    let mut previous = '\n';
    while let Some(character) = next(&mut scanner.rest) {
        let opens_commands = character == '$' && scanner.rest.starts_with('(');
        scanner.step(previous, character)?;
        previous = if opens_commands { '(' } else { character };
    }
    // What is still open was either mistyped or misread here, and then so may be the quoting.
    let is_closed = scanner.frames.iter().skip(1).all(|frame| matches!(frame, ShellNesting::HereDocument(_)));
    if is_closed || scanner.found.is_empty() { Ok(scanner.found) } else { Err(UNCLEAR.into()) }
}

fn refusal(place: &str) -> String {
    format!("a template {place} cannot be kept as data. Set a variable first, as in name={{{{params.name}}}}; …")
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || ";&|()<>".contains(character)
}

fn ends_command(character: char) -> bool {
    "\n;&|()".contains(character)
}

impl<'a> Scanner<'a> {
    fn step(&mut self, previous: char, character: char) -> Result<(), String> {
        let frame = self.frames.last().copied().unwrap_or(COMMANDS);
        match (frame, character) {
            (_, HOLE) => self.hole(frame)?,
            (ShellNesting::Single, '\'') | (ShellNesting::Double, '"') => self.pop(),
            (ShellNesting::Single, _) => {}
            (_, '\\') if self.rest.starts_with(HOLE) => return Err(refusal("right after a backslash")),
            (_, '\\') => drop(next(&mut self.rest)),
            (ShellNesting::Refused { end, .. }, _) if character == end => self.pop(),
            (ShellNesting::Refused { end: '\'' | '`', .. }, _) => {}
            (ShellNesting::Refused { end: ')', .. }, '(') => self.push(ARITHMETIC),
            (_, '`') => self.push(ShellNesting::Refused { end: '`', name: "backticks" }),
            (_, '$') => self.dollar(frame)?,
            (ShellNesting::Commands { .. } | ShellNesting::Refused { .. }, '"') => self.push(ShellNesting::Double),
            (ShellNesting::Commands { cases }, _) => {
                self.command(cases, previous != ')' && ends_word(previous), character)?
            }
            (ShellNesting::HereDocument(_), '\n') => self.here_document_lines()?,
            _ => {}
        }
        Ok(())
    }

    fn hole(&mut self, frame: ShellNesting) -> Result<(), String> {
        if self.program.is_some() {
            return Err("a template in the program of eval, sh -c or another interpreter would run as code. Pass it \
                in the environment, as in name={{params.name}} sh -c 'echo \"$name\"'"
                .into());
        }
        if self.refusing > 0 {
            let name = self.frames.iter().find_map(|frame| match frame {
                ShellNesting::Refused { name, .. } => Some(*name),
                _ => None,
            });
            return Err(refusal(&format!("inside {}", name.unwrap_or_default())));
        }
        self.found.push(match frame {
            ShellNesting::Single => Quoting::Single,
            ShellNesting::Double | ShellNesting::HereDocument(_) => Quoting::Double,
            _ => Quoting::None,
        });
        Ok(())
    }

    fn dollar(&mut self, frame: ShellNesting) -> Result<(), String> {
        if self.rest.starts_with(HOLE) {
            return Err("a template cannot come right after $. Remove the $, or write \\$ for a dollar sign".into());
        } else if eat(&mut self.rest, "((") {
            self.push(ARITHMETIC);
            self.push(ARITHMETIC);
        } else if eat(&mut self.rest, "(") {
            self.push(COMMANDS);
        } else if eat(&mut self.rest, "{") {
            self.push(ShellNesting::Refused { end: '}', name: "${…}" });
        } else if eat(&mut self.rest, "[") {
            self.push(ShellNesting::Refused { end: ']', name: "arithmetic" });
        } else if matches!(frame, ShellNesting::Commands { .. }) && eat(&mut self.rest, "'") {
            self.push(ShellNesting::Refused { end: '\'', name: "$'…'" });
        } else {
            eat(&mut self.rest, "$");
        }
        Ok(())
    }

    fn command(&mut self, cases: usize, starts_word: bool, character: char) -> Result<(), String> {
        if self.program.is_some_and(|program| program.depth == self.frames.len() && (program.ends_at)(character)) {
            self.program = None;
        }
        if starts_word && self.program.is_none() && self.enter_program(character) {
            return Ok(());
        }
        let rest = self.rest;
        let word_goes_on = |tail| starts_word && rest.strip_prefix(tail).is_some_and(|it| it.starts_with(ends_word));
        match character {
            '\'' => self.push(ShellNesting::Single),
            '(' if eat(&mut self.rest, "(") => (0..2).for_each(|_| self.push(ARITHMETIC)),
            '(' => self.push(COMMANDS),
            ')' if cases == 0 && self.frames.len() > 1 => self.pop(),
            'c' if word_goes_on("ase") => self.set_cases(cases + 1),
            'e' if word_goes_on("sac") => self.set_cases(cases.saturating_sub(1)),
            '#' if starts_word => {
                let comment = self.take_until(|character| character == '\n');
                self.found.extend(comment.matches(HOLE).map(|_| Quoting::None));
            }
            '<' if eat(&mut self.rest, "<<") => {}
            '<' if eat(&mut self.rest, "<") => {
                let strips_tabs = eat(&mut self.rest, "-");
                self.rest = self.rest.trim_start_matches([' ', '\t']);
                let delimiter = self.take_until(ends_word);
                if delimiter.contains(HOLE) {
                    return Err(refusal("in a here-document's delimiter"));
                }
                self.announced.push_back(HereDocument { delimiter, strips_tabs });
            }
            '\n' => self.here_document_lines()?,
            _ => {}
        }
        Ok(())
    }

    /// At the start of a word: passes over a command that runs what follows it, if this is one.
    fn enter_program(&mut self, first: char) -> bool {
        let (before, word) = self.script.split_at(self.script.len() - self.rest.len() - first.len_utf8());
        let starts_command = || before.trim_end_matches([' ', '\t', '{']).chars().next_back().is_none_or(ends_command);
        let (length, ends_at): (_, fn(char) -> bool) = match INTERPRETER.find(word) {
            Some(found) => (found.len(), ends_word),
            None if word.starts_with("eval ") && starts_command() => ("eval".len(), ends_command),
            None => return false,
        };
        self.rest = &word[length..];
        self.program = Some(Program { depth: self.frames.len(), ends_at });
        true
    }

    /// At the start of a line: enters and leaves here-documents, and passes over the lines of quoted ones.
    fn here_document_lines(&mut self) -> Result<(), String> {
        while !self.rest.is_empty() {
            let Some(&ShellNesting::HereDocument(document)) = self.frames.last() else {
                let Some(document) = self.announced.pop_front() else { break };
                self.push(ShellNesting::HereDocument(document));
                continue;
            };
            let (line, after) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            if document.ends_at(line) {
                self.pop();
            } else if !document.delimiter.contains(QUOTES) {
                break;
            } else if line.contains(HOLE) {
                return Err("a here-document with a quoted delimiter cannot take a template. Remove the quotes".into());
            }
            self.rest = after;
        }
        Ok(())
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        taken
    }

    fn set_cases(&mut self, cases: usize) {
        self.pop();
        self.push(ShellNesting::Commands { cases });
    }

    fn push(&mut self, frame: ShellNesting<'a>) {
        self.refusing += usize::from(matches!(frame, ShellNesting::Refused { .. }));
        self.frames.push(frame);
    }

    fn pop(&mut self) {
        self.refusing -= usize::from(matches!(self.frames.pop(), Some(ShellNesting::Refused { .. })));
    }
}
