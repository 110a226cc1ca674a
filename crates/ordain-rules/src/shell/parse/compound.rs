//! Lowers compound commands: `if`, loops, `case`, groups, `((…))` and `[[…]]`.

use shuck_ast::{self as ast, CompoundCommand, ConditionalExpr};

use super::{Lowerer, is_name_char};
use crate::shell::syntax::{CaseArm, IfBranch, Node, Word, WordPart};

/// A part of `[[…]]` that has not been turned into words yet.
enum PendingTest<'a> {
    Expression(&'a ConditionalExpr),
    Operator(&'a str),
}

impl Lowerer<'_> {
    pub(super) fn compound_command(self, compound: &CompoundCommand) -> Node {
        match compound {
            CompoundCommand::If(command) => self.if_command(command),
            CompoundCommand::For(command) => self.for_command(command),
            CompoundCommand::Select(command) => {
                self.for_loop(&command.variable, self.words(&command.words), &command.body)
            }
            CompoundCommand::ArithmeticFor(command) => {
                let spans = [command.init_span, command.condition_span, command.step_span];
                let header = spans
                    .into_iter()
                    .flatten()
                    .map(|span| self.arithmetic(self.source_of(span)));
                self.while_loop(Node::Sequence(header.collect()), &command.body)
            }
            CompoundCommand::While(command) => {
                self.while_loop(self.sequence(&command.condition), &command.body)
            }
            CompoundCommand::Until(command) => {
                self.while_loop(self.sequence(&command.condition), &command.body)
            }
            CompoundCommand::Case(command) => self.case_command(command),
            CompoundCommand::Subshell(body) => Node::Subshell(Box::new(self.sequence(body))),
            CompoundCommand::BraceGroup(body) => self.sequence(body),
            CompoundCommand::Arithmetic(command) => self.arithmetic_command(command),
            CompoundCommand::Time(command) => {
                let timed = command.command.iter().map(|timed| self.statement(timed));
                Node::Sequence(timed.collect())
            }
            CompoundCommand::Conditional(command) => self.conditional(&command.expression),
            CompoundCommand::Coproc(command) => {
                Node::Subshell(Box::new(self.statement(&command.body)))
            }
            CompoundCommand::Repeat(command) => self.repeat_command(command),
            CompoundCommand::Foreach(command) => {
                self.for_loop(&command.variable, self.words(&command.words), &command.body)
            }
            CompoundCommand::Always(command) => Node::Sequence(vec![
                self.sequence(&command.body),
                self.sequence(&command.always_body),
            ]),
        }
    }

    fn if_command(self, command: &ast::IfCommand) -> Node {
        let mut branches = vec![self.if_branch(&command.condition, &command.then_branch)];
        for (condition, body) in &command.elif_branches {
            branches.push(self.if_branch(condition, body));
        }
        let otherwise = command.else_branch.iter().map(|body| self.sequence(body));
        Node::If {
            branches,
            otherwise: Box::new(Node::Sequence(otherwise.collect())),
        }
    }

    fn if_branch(self, condition: &ast::StmtSeq, body: &ast::StmtSeq) -> IfBranch {
        IfBranch {
            condition: self.sequence(condition),
            body: self.sequence(body),
        }
    }

    fn for_command(self, command: &ast::ForCommand) -> Node {
        let variable = command
            .targets
            .first()
            .map_or("", |target| self.source_of(target.span));
        let items = match &command.words {
            Some(words) => self.words(words),
            None => vec![vec![WordPart::all_arguments()]],
        };
        // In zsh's `for a b in …` the variables take turns. Each is taken to have any of the values.
        let mut loops = Vec::new();
        for target in command.targets.iter().skip(1) {
            loops.push(Node::For {
                variable: self.source_of(target.span).into(),
                items: items.clone(),
                body: Box::new(Node::Sequence(Vec::new())),
            });
        }
        loops.push(self.for_loop(variable, items, &command.body));
        Node::Sequence(loops)
    }

    fn for_loop(self, variable: &str, items: Vec<Word>, body: &ast::StmtSeq) -> Node {
        Node::For {
            variable: variable.into(),
            items,
            body: Box::new(self.sequence(body)),
        }
    }

    fn while_loop(self, condition: Node, body: &ast::StmtSeq) -> Node {
        Node::Loop(Box::new(Node::Sequence(vec![
            condition,
            self.sequence(body),
        ])))
    }

    fn case_command(self, command: &ast::CaseCommand) -> Node {
        let mut arms = Vec::new();
        let mut falls_through = false;
        for arm in &command.cases {
            let patterns = arm.patterns.iter().map(|pattern| self.pattern(pattern));
            arms.push(CaseArm {
                patterns: patterns.collect(),
                body: self.sequence(&arm.body),
            });
            falls_through |= arm.terminator != ast::CaseTerminator::Break;
        }
        Node::Case {
            subject: self.word(&command.word),
            arms,
            falls_through,
        }
    }

    fn arithmetic_command(self, command: &ast::ArithmeticCommand) -> Node {
        // `((git push))` is not valid arithmetic, but `sh` runs it as two nested subshells.
        if command.expr_ast.is_none()
            && let Some(inside) = command.expr_span
        {
            let body = self.nested(self.source_of(inside)).lower_source();
            return Node::Subshell(Box::new(body));
        }
        self.arithmetic(self.source_of(command.span))
    }

    /// Arithmetic is not evaluated. If it assigns at all, it may assign to every name in it.
    pub(super) fn arithmetic(self, source: &str) -> Node {
        let mut assigned = Vec::new();
        if source.contains("++") || source.contains("--") || source.contains('=') {
            let names = source
                .split(|c| !is_name_char(c))
                .filter(|name| ast::is_shell_variable_name(name));
            assigned.extend(names.map(String::from));
        }
        Node::Opaque {
            assigned,
            substitutions: self.substitutions(source),
        }
    }

    /// Lowers `[[…]]` to a simple command named `[[`, with the operands and operators in order.
    fn conditional(self, expression: &ConditionalExpr) -> Node {
        let mut words = vec![vec![WordPart::quoted("[[")]];
        // An explicit stack, because a long expression nests deeply.
        let mut pending = vec![PendingTest::Expression(expression)];
        while let Some(next) = pending.pop() {
            let expression = match next {
                PendingTest::Expression(expression) => expression,
                PendingTest::Operator(name) => {
                    words.push(vec![WordPart::quoted(name)]);
                    continue;
                }
            };
            match expression {
                ConditionalExpr::Binary(binary) => {
                    pending.push(PendingTest::Expression(&binary.right));
                    pending.push(PendingTest::Operator(binary.op.as_str()));
                    pending.push(PendingTest::Expression(&binary.left));
                }
                ConditionalExpr::Unary(unary) => {
                    pending.push(PendingTest::Expression(&unary.expr));
                    pending.push(PendingTest::Operator(unary.op.as_str()));
                }
                ConditionalExpr::Parenthesized(inner) => {
                    pending.push(PendingTest::Expression(&inner.expr))
                }
                ConditionalExpr::Word(word) => words.push(quote_parts(self.word(word))),
                ConditionalExpr::Pattern(pattern) => words.push(quote_parts(self.pattern(pattern))),
                ConditionalExpr::Regex(regex) => words.push(vec![self.opaque(regex.span, true)]),
                ConditionalExpr::VarRef(variable) => {
                    words.push(vec![self.opaque(variable.span, true)])
                }
            }
        }
        Node::Simple {
            assignments: Vec::new(),
            words,
        }
    }
}

/// Marks a word as quoted, because `[[…]]` neither splits words nor matches them against files.
fn quote_parts(mut word: Word) -> Word {
    for part in &mut word {
        part.quoted = true;
    }
    word
}
