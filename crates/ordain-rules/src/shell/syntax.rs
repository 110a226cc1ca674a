//! Shell code, reduced to what decides which commands run and with which words.

use std::rc::Rc;

use crate::action::UnanalyzableReason;

#[derive(Clone, Debug)]
pub(super) enum Node {
    /// A command; without words, assignments that last.
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Text>,
    },
    /// `export`, `declare` and the like.
    Declare {
        assignments: Vec<Assignment>,
        local: bool,
    },
    Sequence(Vec<Node>),
    /// Commands joined by `&&` and `||`. Each later one runs if the status so far equals its flag.
    Chain(Box<Node>, Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    /// Code that stands elsewhere too.
    Shared(Rc<Node>),
    Not(Box<Node>),
    If {
        branches: Vec<(Node, Node)>,
        otherwise: Box<Node>,
    },
    /// Code that runs any number of times.
    Loop(Box<Node>),
    For {
        name: String,
        items: Vec<Text>,
        body: Box<Node>,
    },
    Case {
        subject: Text,
        arms: Vec<(Vec<Text>, Node)>,
        falls_through: bool,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    Redirected(Box<Node>, Vec<Redirect>),
    /// Code that only matters for its substitutions, and may set the variables that it names.
    Compute {
        names: Vec<String>,
        text: Text,
    },
    Unreadable(UnanalyzableReason),
}

#[derive(Clone, Debug)]
pub(super) struct Assignment {
    pub name: String,
    pub value: Value,
    pub append: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Scalar(Text),
    Array(Vec<Text>),
}

#[derive(Clone, Debug)]
pub(super) enum Redirect {
    /// `< file`
    From(Text),
    /// A heredoc or a here-string.
    Data(Text),
    /// `> file`; `stdout` is false for another descriptor.
    To {
        file: Text,
        append: bool,
        stdout: bool,
    },
}

/// A word before expansion.
pub(super) type Text = Vec<Part>;

#[derive(Clone, Debug)]
pub(super) struct Part {
    pub kind: Kind,
    pub quoted: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Literal(String),
    Parameter(Parameter),
    /// `$(…)` or backticks.
    Output(Rc<Node>),
    /// `<(…)` or `>(…)`.
    Pipe(Rc<Node>),
    /// An expansion whose value is not worked out, with the substitutions inside it.
    Opaque(Text),
    /// `$((…))`
    Number(Rc<Node>),
}

#[derive(Clone, Debug)]
pub(super) struct Parameter {
    pub name: String,
    pub index: Index,
    pub operator: Option<Operator>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Index {
    At(usize),
    /// `[@]`, which keeps elements apart even in quotes.
    Each,
    /// `[*]`
    Joined,
}

#[derive(Clone, Debug)]
pub(super) enum Operator {
    /// `:-` and `-`; with `assign`, `:=` and `=`.
    Default {
        text: Text,
        if_empty: bool,
        assign: bool,
    },
    /// `#`, `##`, `%` and `%%`.
    Trim {
        pattern: String,
        from_end: bool,
        longest: bool,
    },
}

impl Part {
    pub fn literal(text: impl Into<String>, quoted: bool) -> Self {
        Self {
            kind: Kind::Literal(text.into()),
            quoted,
        }
    }

    /// `"$@"`
    pub fn arguments() -> Self {
        let parameter = Parameter {
            name: "@".into(),
            index: Index::Each,
            operator: None,
        };
        Self {
            kind: Kind::Parameter(parameter),
            quoted: true,
        }
    }
}
