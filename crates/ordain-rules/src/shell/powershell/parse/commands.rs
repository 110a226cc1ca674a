//! Pipelines, commands with their arguments, and redirections.

use super::{Parsed, Parser, ends_word, is_line_break, is_name_character};
use crate::action::UnanalyzableReason;
use crate::shell::files::WriteMode;
use crate::shell::powershell::syntax::{ArgumentNode, Command, Node, Redirect};

const COMPOUND_ASSIGNMENTS: &[&str] = &["+", "-", "*", "/", "%", "??"];

impl Parser<'_> {
    /// An assignment, or pipelines that are joined by `&&` and `||`.
    pub(super) fn chain(&mut self) -> Parsed<Node> {
        let mut pipelines = vec![self.pipeline()?];
        while self.eat("&&") || self.eat("||") {
            self.skip_lines();
            pipelines.push(self.pipeline()?);
        }
        Ok(single_or(pipelines, Node::Chain))
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        let first = if self.is_at_expression() {
            let expression = self.expression()?;
            if self.is_at_assignment() {
                return self.assignment(expression);
            }
            let mut redirects = Vec::new();
            while self.redirect(&mut redirects)? {}
            redirected(expression, redirects)
        } else {
            self.command()?
        };
        let mut stages = vec![first];
        while self.eat_pipe() {
            self.skip_lines();
            stages.push(self.command()?);
        }
        Ok(single_or(stages, Node::Pipeline))
    }

    /// Since PowerShell 7, the `|` may start the next line.
    fn eat_pipe(&mut self) -> bool {
        self.skip_blanks();
        let line_end = self.rest;
        self.skip_lines();
        let is_found = !self.rest.starts_with("||") && self.eat("|");
        if !is_found {
            self.rest = line_end;
        }
        is_found
    }

    pub(super) fn is_at_assignment(&self) -> bool {
        self.rest.starts_with('=') || self.compound_assignment().is_some()
    }

    fn compound_assignment(&self) -> Option<&'static str> {
        COMPOUND_ASSIGNMENTS.iter().copied().find(|operator| {
            let rest = self.rest.strip_prefix(operator);
            rest.is_some_and(|rest| rest.starts_with('='))
        })
    }

    fn assignment(&mut self, target: Node) -> Parsed<Node> {
        let operator = self.compound_assignment();
        self.expect(operator.unwrap_or_default())?;
        self.expect("=")?;
        Ok(Node::Assign {
            target: Box::new(target),
            operator,
            value: Box::new(self.statement()?),
        })
    }

    fn command(&mut self) -> Parsed<Node> {
        let is_dot_sourced = self.peek() == Some('.')
            && self
                .peek_at(1)
                .is_some_and(|c| ends_word(c) || matches!(c, '$' | '"' | '\''));
        let name = if is_dot_sourced || self.peek() == Some('&') {
            self.advance()?;
            self.skip_blanks();
            self.argument_value()?
        } else {
            self.word()?
        };
        let mut arguments = Vec::new();
        let mut redirects = Vec::new();
        loop {
            if self.redirect(&mut redirects)? {
                continue;
            }
            if self.is_at_stage_end() {
                break;
            }
            if self.eat("--%") {
                arguments.extend(self.verbatim_arguments());
            } else {
                arguments.push(self.argument()?);
            }
        }
        let command = Command {
            name,
            is_dot_sourced,
            arguments,
        };
        Ok(redirected(Node::Command(Box::new(command)), redirects))
    }

    /// Takes a redirection, and returns whether there was one.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        self.skip_blanks();
        let stream = match (self.peek(), self.peek_at(1)) {
            (Some('<'), _) => return Err(UnanalyzableReason::Syntax),
            (Some('>'), _) => '1',
            (Some('1'..='6' | '*'), Some('>')) => self.advance()?,
            _ => return Ok(false),
        };
        self.expect(">")?;
        if self.eat("&1") || self.eat("&2") {
            return Ok(true);
        }
        let mode = if self.eat(">") {
            WriteMode::Append
        } else {
            WriteMode::Overwrite
        };
        self.skip_blanks();
        redirects.push(Redirect {
            file: self.argument_value()?,
            mode,
            is_stdout: matches!(stream, '1' | '*'),
        });
        Ok(true)
    }

    /// The rest of the stage after `--%`, in which only double quotes have a meaning.
    fn verbatim_arguments(&mut self) -> Vec<ArgumentNode> {
        let mut arguments = Vec::new();
        loop {
            self.take_while(|c| c.is_whitespace() && !is_line_break(c));
            let mut word = String::new();
            loop {
                word += self.take_while(|c| !c.is_whitespace() && !matches!(c, '|' | '"' | '&'));
                if self.eat("\"") {
                    word += self.take_while(|c| c != '"' && !is_line_break(c));
                    self.eat("\"");
                } else if !self.rest.starts_with("&&") && self.eat("&") {
                    word.push('&');
                } else {
                    break;
                }
            }
            if !word.is_empty() {
                arguments.push(ArgumentNode::Positional(Node::Text(word)));
            }
            if self.is_at_stage_end() {
                return arguments;
            }
        }
    }

    fn argument(&mut self) -> Parsed<ArgumentNode> {
        if let Some(name) = self.parameter_name() {
            if !self.eat(":") {
                return Ok(ArgumentNode::Named(name, None));
            }
            self.skip_blanks();
            return Ok(ArgumentNode::Named(name, Some(self.argument_list()?)));
        }
        if self.peek_at(1).is_some_and(is_name_character) && self.eat("@") {
            let name = self.take_while(|c| is_name_character(c) || c == ':');
            return Ok(ArgumentNode::Splat(name.into()));
        }
        let start = self.rest;
        Ok(match self.argument_list()? {
            Node::Text(text) if start.starts_with(&text) && !text.is_empty() => {
                ArgumentNode::Bare(text)
            }
            value => ArgumentNode::Positional(value),
        })
    }

    /// Takes `-Name`, if it is a whole word or has a colon after it.
    fn parameter_name(&mut self) -> Option<String> {
        if self.peek() != Some('-') || !self.peek_at(1)?.is_alphabetic() {
            return None;
        }
        let start = self.rest;
        self.advance().ok()?;
        let name = self.take_while(is_name_character);
        if self.peek().is_none_or(|c| ends_word(c) || c == ':') {
            return Some(name.into());
        }
        self.rest = start;
        None
    }

    /// One value, or several with commas between them.
    fn argument_list(&mut self) -> Parsed<Node> {
        let mut values = vec![self.argument_value()?];
        self.skip_blanks();
        while self.eat(",") {
            self.skip_lines();
            values.push(self.argument_value()?);
            self.skip_blanks();
        }
        Ok(single_or(values, Node::Array))
    }

    pub(super) fn argument_value(&mut self) -> Parsed<Node> {
        let is_expression = match (self.peek(), self.peek_at(1)) {
            (Some('(' | '{' | '\'' | '"'), _)
            | (Some('@'), Some('(' | '{' | '\'' | '"'))
            | (Some('$'), Some('(')) => true,
            _ => self.is_at_whole_variable(),
        };
        if is_expression {
            self.nested(Self::accessed_operand)
        } else {
            self.word()
        }
    }

    /// `$dir` and `$file.Name` are expressions, but `$dir/a.txt` is a word.
    fn is_at_whole_variable(&mut self) -> bool {
        let start = self.rest;
        let is_whole = self.variable_name().is_some()
            && self
                .peek()
                .is_none_or(|c| ends_word(c) || matches!(c, '.' | '[' | '>'));
        self.rest = start;
        is_whole
    }
}

pub(super) fn single_or(mut nodes: Vec<Node>, combine: fn(Vec<Node>) -> Node) -> Node {
    if nodes.len() == 1 {
        nodes.remove(0)
    } else {
        combine(nodes)
    }
}

fn redirected(body: Node, redirects: Vec<Redirect>) -> Node {
    if redirects.is_empty() {
        return body;
    }
    Node::Redirected {
        body: Box::new(body),
        redirects,
    }
}
