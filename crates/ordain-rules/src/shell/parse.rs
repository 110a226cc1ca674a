//! Turns source into [`Node`]s. Only this module and its child know the parser.

mod words;

use std::rc::Rc;

use shuck_ast as ast;
use shuck_parser::parser::Parser;
use shuck_parser::{ShellDialect, ShellProfile};

use super::MAX_SOURCE_BYTES;
use super::syntax::{Assignment, Kind, Node, Part, Redirect, Text, Value};
use crate::action::UnanalyzableReason;
use crate::word::{GAP, among};

const KEYWORDS: &str =
    "! { } if then elif else fi for while until do done case esac function coproc select [[";

const MAX_GRAMMAR_DEPTH: usize = 40;
const MAX_PARSER_STEPS: usize = 500_000;
/// The text of a substitution is parsed once for each one around it.
const MAX_SUBSTITUTION_DEPTH: usize = 8;

pub(super) fn parse(source: &str) -> Node {
    Lowering { source, depth: 0 }.script()
}

#[derive(Clone, Copy)]
struct Lowering<'a> {
    source: &'a str,
    depth: usize,
}

impl<'a> Lowering<'a> {
    fn nested(self, source: &str) -> Lowering<'_> {
        Lowering {
            source,
            depth: self.depth + 1,
        }
    }

    fn script(self) -> Node {
        self.tree()
            .map_or_else(Node::Unreadable, |tree| self.sequence(&tree))
    }

    fn tree(self) -> Result<ast::StmtSeq, UnanalyzableReason> {
        if self.source.len() > MAX_SOURCE_BYTES
            || self.depth > MAX_SUBSTITUTION_DEPTH
            || has_deep_braces(self.source)
        {
            return Err(UnanalyzableReason::TooLarge);
        }
        let bash = ShellProfile::native(ShellDialect::Bash);
        let parsed =
            Parser::with_limits_and_profile(self.source, MAX_GRAMMAR_DEPTH, MAX_PARSER_STEPS, bash)
                .parse();
        if parsed.is_ok() && !self.source.contains('\0') {
            Ok(parsed.file.body)
        } else {
            Err(UnanalyzableReason::Syntax)
        }
    }

    fn slice(self, span: ast::Span) -> &'a str {
        span.slice(self.source)
    }

    fn sequence(self, statements: &ast::StmtSeq) -> Node {
        Node::Sequence(
            statements
                .iter()
                .map(|statement| self.statement(statement))
                .collect(),
        )
    }

    fn statement(self, statement: &ast::Stmt) -> Node {
        let mut node = self.command(&statement.command);
        if !statement.redirects.is_empty() {
            let redirects = statement
                .redirects
                .iter()
                .filter_map(|redirect| self.redirect(redirect));
            node = Node::Redirected(node.into(), redirects.collect());
        }
        if statement.negated {
            node = Node::Not(node.into());
        }
        match statement.terminator {
            Some(ast::StmtTerminator::Background(_)) => Node::Subshell(node.into()),
            _ => node,
        }
    }

    fn command(self, command: &ast::Command) -> Node {
        match command {
            // The parser takes a keyword that it does not expect, as in `! ! cmd`, for the name of a program.
            ast::Command::Simple(simple) if among(self.slice(simple.name.span), KEYWORDS) => {
                Node::Unreadable(UnanalyzableReason::Syntax)
            }
            ast::Command::Simple(simple) => {
                let name = Some(&simple.name).filter(|name| !self.slice(name.span).is_empty());
                Node::Simple {
                    assignments: simple
                        .assignments
                        .iter()
                        .map(|each| self.assignment(each))
                        .collect(),
                    words: self.words(name.into_iter().chain(&simple.args)),
                }
            }
            ast::Command::Builtin(
                ast::BuiltinCommand::Break(ast::BreakCommand { span, .. })
                | ast::BuiltinCommand::Continue(ast::ContinueCommand { span, .. })
                | ast::BuiltinCommand::Return(ast::ReturnCommand { span, .. })
                | ast::BuiltinCommand::Exit(ast::ExitCommand { span, .. }),
            ) => Node::Compute {
                names: Vec::new(),
                text: self.substitutions(self.slice(*span)),
            },
            ast::Command::Decl(declaration) => self.declaration(declaration),
            ast::Command::Binary(binary) => self.binary(binary),
            ast::Command::Compound(compound) => self.compound(compound),
            ast::Command::Function(function) => {
                let name = function
                    .header
                    .entries
                    .first()
                    .map(|entry| self.slice(entry.word.span));
                Node::Function {
                    name: name.unwrap_or_default().replace("\\\n", ""),
                    body: self.statement(&function.body).into(),
                }
            }
            ast::Command::AnonymousFunction(_) => Node::Unreadable(UnanalyzableReason::Syntax),
        }
    }

    /// The parser nests a long list to the left; walking it in a loop keeps the stack shallow.
    fn binary(self, mut binary: &ast::BinaryCommand) -> Node {
        let is_pipe = |binary: &ast::BinaryCommand| {
            matches!(binary.op, ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll)
        };
        let mut rest = Vec::new();
        loop {
            rest.push((
                binary.op == ast::BinaryOp::And,
                self.statement(&binary.right),
            ));
            let left = &binary.left;
            match &left.command {
                ast::Command::Binary(inner)
                    if is_pipe(inner) == is_pipe(binary)
                        && !left.negated
                        && left.redirects.is_empty() =>
                {
                    binary = inner;
                }
                _ => break,
            }
        }
        rest.reverse();
        let first = self.statement(&binary.left);
        if is_pipe(binary) {
            Node::Pipeline(
                [first]
                    .into_iter()
                    .chain(rest.into_iter().map(|(_, stage)| stage))
                    .collect(),
            )
        } else {
            Node::Chain(first.into(), rest)
        }
    }

    fn compound(self, compound: &ast::CompoundCommand) -> Node {
        use ast::CompoundCommand as C;
        let repeated =
            |head, body| Node::Loop(Node::Sequence(vec![head, self.sequence(body)]).into());
        let each = |name: &str, items, body| Node::For {
            name: name.into(),
            items,
            body: self.sequence(body).into(),
        };
        match compound {
            C::If(command) => Node::If {
                branches: [(&command.condition, &command.then_branch)]
                    .into_iter()
                    .chain(
                        command
                            .elif_branches
                            .iter()
                            .map(|(condition, body)| (condition, body)),
                    )
                    .map(|(condition, body)| (self.sequence(condition), self.sequence(body)))
                    .collect(),
                otherwise: Node::Sequence(
                    command
                        .else_branch
                        .iter()
                        .map(|body| self.sequence(body))
                        .collect(),
                )
                .into(),
            },
            C::For(command) => {
                let name = command
                    .targets
                    .first()
                    .map_or("", |target| self.slice(target.span));
                let items = command
                    .words
                    .as_ref()
                    .map_or_else(|| vec![vec![Part::arguments()]], |w| self.words(w));
                each(name, items, &command.body)
            }
            C::Select(command) => {
                each(&command.variable, self.words(&command.words), &command.body)
            }
            C::ArithmeticFor(command) => {
                let head = [command.init_span, command.condition_span, command.step_span];
                let head = head
                    .into_iter()
                    .flatten()
                    .map(|span| self.arithmetic(self.slice(span)));
                repeated(Node::Sequence(head.collect()), &command.body)
            }
            C::While(command) => repeated(self.sequence(&command.condition), &command.body),
            C::Until(command) => repeated(self.sequence(&command.condition), &command.body),
            C::Case(command) => Node::Case {
                subject: self.word(&command.word),
                arms: (command.cases.iter())
                    .map(|arm| {
                        (
                            arm.patterns.iter().map(|each| self.pattern(each)).collect(),
                            self.sequence(&arm.body),
                        )
                    })
                    .collect(),
                falls_through: command
                    .cases
                    .iter()
                    .any(|arm| arm.terminator != ast::CaseTerminator::Break),
            },
            C::Subshell(body) => Node::Subshell(self.sequence(body).into()),
            C::BraceGroup(body) => self.sequence(body),
            // What is no sum to bash is two subshells to `sh`.
            C::Arithmetic(command)
                if let (None, Some(inside)) = (&command.expr_ast, command.expr_span) =>
            {
                Node::Subshell(self.nested(self.slice(inside)).script().into())
            }
            C::Arithmetic(command) => self.arithmetic(self.slice(command.span)),
            C::Time(command) => Node::Sequence(
                command
                    .command
                    .iter()
                    .map(|timed| self.statement(timed))
                    .collect(),
            ),
            C::Conditional(command) => self.conditional(&command.expression),
            C::Coproc(command) => Node::Subshell(self.statement(&command.body).into()),
            C::Repeat(_) | C::Foreach(_) | C::Always(_) => {
                Node::Unreadable(UnanalyzableReason::Syntax)
            }
        }
    }

    /// `[[ … ]]` becomes a `test` command, with its operands in their order.
    fn conditional(self, expression: &ast::ConditionalExpr) -> Node {
        use ast::ConditionalExpr as E;
        let whole = |text: Text| {
            text.into_iter()
                .map(|part| Part {
                    quoted: true,
                    ..part
                })
                .collect()
        };
        let operator = |name: &str| vec![Part::literal(name, true)];
        let (mut words, mut pending) = (vec![operator("[[")], vec![Ok(expression)]);
        while let Some(next) = pending.pop() {
            match next {
                Ok(E::Binary(both)) => {
                    pending.extend([Ok(&*both.right), Err(both.op.as_str()), Ok(&*both.left)]);
                }
                Ok(E::Unary(one)) => pending.extend([Ok(&*one.expr), Err(one.op.as_str())]),
                Ok(E::Parenthesized(inner)) => pending.push(Ok(&inner.expr)),
                Ok(E::Word(word)) => words.push(whole(self.word(word))),
                Ok(E::Regex(word)) => words.push(vec![self.opaque(self.slice(word.span), true)]),
                Ok(E::Pattern(pattern)) => words.push(whole(self.pattern(pattern))),
                Ok(E::VarRef(variable)) => {
                    words.push(vec![self.opaque(self.slice(variable.span), true)])
                }
                Err(name) => words.push(operator(name)),
            }
        }
        Node::Simple {
            assignments: Vec::new(),
            words,
        }
    }

    fn arithmetic(self, source: &str) -> Node {
        let assigns = source.contains("++") || source.contains("--") || source.contains('=');
        let names = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let names = names
            .filter(|name| assigns && ast::is_shell_variable_name(name))
            .map(String::from)
            .collect();
        Node::Compute {
            names,
            text: self.substitutions(source),
        }
    }

    fn declaration(self, declaration: &ast::DeclClause) -> Node {
        let mut assignments: Vec<_> = declaration
            .assignments
            .iter()
            .map(|each| self.assignment(each))
            .collect();
        let (mut dynamic, mut flags) = (Text::new(), String::new());
        for operand in &declaration.operands {
            match operand {
                ast::DeclOperand::Assignment(assignment) => {
                    assignments.push(self.assignment(assignment))
                }
                ast::DeclOperand::Flag(word) => flags.push_str(self.slice(word.span)),
                ast::DeclOperand::Dynamic(word) => dynamic.extend(self.word(word)),
                ast::DeclOperand::Name(name) => {
                    dynamic.extend(self.substitutions(self.slice(name.span)))
                }
            }
        }
        // References, integers and case conversion make the value something other than what was written.
        let converted = assignments
            .iter()
            .filter(|_| flags.contains(['n', 'i', 'l', 'u']));
        let names = converted
            .map(|assignment| assignment.name.clone())
            .collect();
        let local =
            !matches!(declaration.variant.as_str(), "export" | "readonly") && !flags.contains('g');
        Node::Sequence(vec![
            Node::Declare { assignments, local },
            Node::Compute {
                names,
                text: dynamic,
            },
        ])
    }

    fn assignment(self, assignment: &ast::Assignment) -> Assignment {
        let in_order = |array: &ast::ArrayExpr| {
            let elements = array.elements.iter().map(|element| match element {
                ast::ArrayElem::Sequential(value) => Some(&value.word),
                _ => None,
            });
            elements
                .collect::<Option<Vec<_>>>()
                .map(|words| Value::Array(self.words(words)))
        };
        let value = match &assignment.value {
            _ if assignment.target.subscript.is_some() => None,
            ast::AssignmentValue::Scalar(word) => Some(Value::Scalar(self.word(word))),
            ast::AssignmentValue::Compound(array) => in_order(array),
        };
        let value = value
            .unwrap_or_else(|| Value::Scalar(vec![self.opaque(self.slice(assignment.span), true)]));
        Assignment {
            name: assignment.target.name.as_str().into(),
            value,
            append: assignment.append,
        }
    }

    fn redirect(self, redirect: &ast::Redirect) -> Option<Redirect> {
        use ast::RedirectKind as R;
        let word = match &redirect.target {
            ast::RedirectTarget::Heredoc(heredoc) => {
                return Some(Redirect::Data(self.heredoc(heredoc)));
            }
            ast::RedirectTarget::Word(word) => word,
        };
        let is_descriptor = self
            .slice(word.span)
            .chars()
            .all(|c| c.is_ascii_digit() || c == '-');
        let stdout = redirect.fd.is_none_or(|descriptor| descriptor == 1);
        let to = |append| Redirect::To {
            file: self.word(word),
            append,
            stdout,
        };
        Some(match redirect.kind {
            R::DupOutput | R::DupInput if is_descriptor => return None,
            R::Input | R::DupInput => Redirect::From(self.word(word)),
            R::HereString | R::HereDoc | R::HereDocStrip => Redirect::Data(
                self.word(word)
                    .into_iter()
                    .chain([Part::literal("\n", true)])
                    .collect(),
            ),
            R::Append | R::ReadWrite => to(true),
            R::Output | R::Clobber | R::OutputBoth | R::DupOutput => to(false),
        })
    }
}

/// The parser searches the rest of a word for each open brace, even in quotes.
fn has_deep_braces(source: &str) -> bool {
    const MAX_OPEN: usize = 200;
    let step = |open: usize, at| match source.as_bytes()[at] {
        b'{' => (open < MAX_OPEN).then_some(open + 1),
        _ => Some(open.saturating_sub(1)),
    };
    memchr::memchr2_iter(b'{', b'}', source.as_bytes())
        .try_fold(0, step)
        .is_none()
}

fn unreadable(doubt: UnanalyzableReason) -> Text {
    vec![
        Part {
            kind: Kind::Output(Rc::new(Node::Unreadable(doubt))),
            quoted: true,
        },
        Part::literal(GAP, true),
    ]
}
