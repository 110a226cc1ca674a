//! The syntax tree of PowerShell code. Every statement is also an expression, whose value is what
//! it outputs.

use std::ptr;
use std::rc::Rc;

use crate::shell::files::WriteMode;

/// Chains of operators, members and commands are lists, so that only brackets make the tree deep.
#[derive(Debug)]
pub(super) enum Node {
    /// A string without variables, a bare word or a number.
    Text(String),
    Interpolated(Vec<Node>),
    /// The name is as written, with its scope or drive: `script:x`, `env:PATH`.
    Variable(String),
    /// A .NET type, such as `[IO.File]`.
    Type(String),
    /// Statements. Their values are joined into one list.
    Sequence(Vec<Node>),
    Table(Vec<(Node, Node)>),
    Block(Rc<ScriptBlock>),
    Access {
        target: Box<Node>,
        accessors: Vec<Accessor>,
    },
    Cast {
        type_name: String,
        operand: Box<Node>,
    },
    /// Operators are in lower case, and without their dash if they are words.
    Unary {
        operator: String,
        operand: Box<Node>,
    },
    /// Operators of the same precedence, applied from left to right.
    Binary {
        first: Box<Node>,
        rest: Vec<(String, Node)>,
    },
    Assign {
        target: Box<Node>,
        /// The `+` of `+=`.
        operator: Option<&'static str>,
        value: Box<Node>,
    },
    /// `(…)`, in which an assignment has the value that it assigns.
    Parenthesized(Box<Node>),
    /// `@(…)`, or elements with commas between them.
    Array(Vec<Node>),
    /// Code that runs, and whose value is not followed. Script blocks in that value may be called.
    Opaque(Vec<Node>),
    Command(Box<Command>),
    Redirected {
        body: Box<Node>,
        redirects: Vec<Redirect>,
    },
    Pipeline(Vec<Node>),
    /// Pipelines that are joined by `&&` or `||`.
    Chain(Vec<Node>),
    If {
        branches: Vec<Branch>,
        otherwise: Box<Node>,
    },
    Switch {
        subject: Box<Node>,
        /// Whether the conditions are compared as plain text, as they are without options.
        is_exact: bool,
        arms: Vec<Branch>,
    },
    Loop(Box<Node>),
    ForEach {
        variable: String,
        items: Box<Node>,
        body: Box<Node>,
    },
    Function {
        name: String,
        body: Rc<ScriptBlock>,
    },
}

impl Node {
    pub const NOTHING: Self = Self::Sequence(Vec::new());

    /// Code that may or may not run.
    pub fn optional(body: Self) -> Self {
        let condition = Self::Opaque(Vec::new());
        Self::If {
            branches: vec![Branch { condition, body }],
            otherwise: Box::new(Self::NOTHING),
        }
    }

    /// `Get-Content FILE`.
    pub fn content_of(file: Self) -> Self {
        Self::Command(Box::new(Command {
            name: Self::Text("Get-Content".into()),
            is_dot_sourced: false,
            arguments: vec![ArgumentNode::Positional(file)],
        }))
    }

    /// Code that runs for each object that is piped in.
    pub fn for_each_input(body: Self) -> Self {
        Self::ForEach {
            variable: "_".into(),
            items: Box::new(Self::Variable("input".into())),
            body: Box::new(body),
        }
    }
}

#[derive(Debug)]
pub(super) struct Branch {
    pub condition: Node,
    pub body: Node,
}

#[derive(Debug)]
pub(super) enum Accessor {
    /// `.name`, `::name` or `[index]`.
    Member(Node),
    Call {
        method: Node,
        arguments: Vec<Node>,
    },
}

/// The body of a script, a function or `{ … }`.
#[derive(Debug)]
pub(super) struct ScriptBlock {
    pub parameters: Vec<Parameter>,
    pub body: Node,
}

/// A block equals only itself.
impl PartialEq for ScriptBlock {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub name: String,
    pub is_switch: bool,
    /// The arguments of its attributes, such as the code in `[ValidateScript({ … })]`.
    pub attributes: Vec<Node>,
    pub default: Option<Node>,
}

#[derive(Debug)]
pub(super) struct Command {
    pub name: Node,
    /// Whether it is run with `.`, and so sets the caller's variables.
    pub is_dot_sourced: bool,
    pub arguments: Vec<ArgumentNode>,
}

#[derive(Debug)]
pub(super) enum ArgumentNode {
    /// `-Name`, or `-Name:value`.
    Named(String, Option<Node>),
    /// A word without quotes.
    Bare(String),
    Positional(Node),
    /// `@name`.
    Splat(String),
}

#[derive(Debug)]
pub(super) struct Redirect {
    pub file: Node,
    pub mode: WriteMode,
    pub is_stdout: bool,
}
