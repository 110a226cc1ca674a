//! Lists of statements, script blocks, and the statements that start with a keyword.

use std::rc::Rc;

use super::commands::single_or;
use super::expressions::Comma;
use super::{Parsed, Parser, ends_word, is_name_character};
use crate::action::UnanalyzableReason;
use crate::shell::powershell::syntax::{Branch, Node, Parameter, ScriptBlock};

impl Parser<'_> {
    /// `{ … }` as a value.
    pub(super) fn script_block(&mut self) -> Parsed<ScriptBlock> {
        self.expect("{")?;
        let block = self.block_body()?;
        self.expect("}")?;
        Ok(block)
    }

    /// An optional `param(…)`, and then statements or the named blocks `begin`, `process` and `end`.
    pub(super) fn block_body(&mut self) -> Parsed<ScriptBlock> {
        self.skip_separators();
        while self.eat_keyword("using") {
            self.skip_blanks();
            self.chain()?;
            self.skip_separators();
        }
        let parameters = self.parameter_block()?;
        let mut parts = Vec::new();
        loop {
            self.skip_separators();
            if self.eat_block_name(&["process"]) {
                parts.push(Node::for_each_input(self.braced_statements()?));
            } else if self.eat_block_name(&["begin", "end", "clean", "dynamicparam"]) {
                parts.push(self.braced_statements()?);
            } else {
                break;
            }
        }
        parts.push(self.statements()?);
        let body = single_or(parts, Node::Sequence);
        Ok(ScriptBlock { parameters, body })
    }

    fn eat_block_name(&mut self, names: &[&str]) -> bool {
        names.iter().any(|name| self.eat_keyword(name))
    }

    fn parameter_block(&mut self) -> Parsed<Vec<Parameter>> {
        let start = self.rest;
        // Attributes such as `[CmdletBinding()]` come first. This looks ahead without parsing
        // them, because parsing anything twice would take exponential time when it nests.
        while self.peek() == Some('[') {
            let attribute = self.take_while(|c| !matches!(c, ']' | '{'));
            if !attribute.contains('(') {
                break;
            }
            self.take_while(|c| matches!(c, ']' | ')'));
            self.skip_lines();
        }
        if !self.eat_keyword("param") {
            self.rest = start;
            return Ok(Vec::new());
        }
        self.expect("(")?;
        self.comma_separated(Self::parameter)
    }

    pub(super) fn parameter(&mut self) -> Parsed<Parameter> {
        let mut is_switch = false;
        let mut attributes = Vec::new();
        while self.peek() == Some('[') {
            let attribute = self.type_or_attribute()?;
            is_switch |= attribute.name == "switch";
            attributes.extend(attribute.arguments);
            self.skip_lines();
        }
        let name = self.variable_name().ok_or(UnanalyzableReason::Syntax)?;
        self.skip_lines();
        let default = if self.eat("=") {
            Some(self.ternary(Comma::EndsExpression)?)
        } else {
            None
        };
        Ok(Parameter {
            name,
            is_switch,
            attributes,
            default,
        })
    }

    pub(super) fn statements_until(&mut self, closing: &str) -> Parsed<Node> {
        let statements = self.statements()?;
        self.expect(closing)?;
        Ok(statements)
    }

    pub(super) fn braced_statements(&mut self) -> Parsed<Node> {
        self.expect("{")?;
        self.statements_until("}")
    }

    pub(super) fn parenthesized(&mut self) -> Parsed<Node> {
        self.expect("(")?;
        self.statements_until(")")
    }

    /// The statements up to a closing bracket or the end of the source.
    fn statements(&mut self) -> Parsed<Node> {
        let mut statements = Vec::new();
        loop {
            self.skip_separators();
            if matches!(self.peek(), None | Some(')' | '}')) {
                break;
            }
            statements.push(self.statement()?);
        }
        Ok(single_or(statements, Node::Sequence))
    }

    pub(super) fn statement(&mut self) -> Parsed<Node> {
        self.skip_lines();
        self.nested(|parser| {
            // The label of a loop.
            if parser.peek_at(1).is_some_and(is_name_character) && parser.eat(":") {
                parser.take_while(is_name_character);
                parser.skip_lines();
            }
            match parser.keyword_statement()? {
                Some(statement) => Ok(statement),
                None => parser.terminated_chain(),
            }
        })
    }

    fn terminated_chain(&mut self) -> Parsed<Node> {
        let chain = self.chain()?;
        // A trailing `&` starts a job. An assignment has read the end of its value already.
        if self.eat("&") || self.is_at_stage_end() || matches!(chain, Node::Assign { .. }) {
            Ok(chain)
        } else {
            Err(UnanalyzableReason::Syntax)
        }
    }

    fn keyword_statement(&mut self) -> Parsed<Option<Node>> {
        let start = self.rest;
        let mut word = self.take_while(|c| c.is_ascii_alphabetic());
        if !self
            .peek()
            .is_none_or(|c| ends_word(c) || matches!(c, '$' | '"' | '\''))
        {
            word = "";
        }
        let statement = match word.to_ascii_lowercase().as_str() {
            "if" => self.if_statement(),
            "switch" => self.switch_statement(),
            "foreach" => self.foreach_statement(),
            "for" | "while" => self.loop_statement(),
            "do" => self.do_statement(),
            "try" => self.try_statement(),
            "trap" => self.error_handler(),
            "function" => self.function(|body| body),
            "filter" => self.function(Node::for_each_input),
            "return" | "throw" | "exit" => self.optional_chain(),
            "break" | "continue" => {
                self.skip_blanks();
                self.take_while(is_name_character);
                self.optional_chain()
            }
            "class" => self.class(),
            "enum" => self.enumeration(),
            "data" => self.data_section(),
            _ => {
                self.rest = start;
                return Ok(None);
            }
        };
        statement.map(Some)
    }

    fn optional_chain(&mut self) -> Parsed<Node> {
        self.skip_blanks();
        if self.is_at_stage_end() && self.peek() != Some('&') {
            Ok(Node::NOTHING)
        } else {
            self.terminated_chain()
        }
    }

    fn if_statement(&mut self) -> Parsed<Node> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat_keyword("elseif") {
            let condition = self.parenthesized()?;
            let body = self.braced_statements()?;
            branches.push(Branch { condition, body });
        }
        let otherwise = if self.eat_keyword("else") {
            self.braced_statements()?
        } else {
            Node::NOTHING
        };
        let otherwise = Box::new(otherwise);
        Ok(Node::If {
            branches,
            otherwise,
        })
    }

    fn switch_statement(&mut self) -> Parsed<Node> {
        let mut is_exact = true;
        let mut file = None;
        self.skip_lines();
        while self.peek() == Some('-') {
            self.advance()?;
            is_exact = false;
            let option = self.take_while(is_name_character);
            self.skip_lines();
            if option.starts_with(['f', 'F']) {
                file = Some(self.argument_value()?);
                self.skip_lines();
            }
        }
        let subject = Box::new(match file {
            Some(file) => Node::content_of(file),
            None => self.parenthesized()?,
        });
        self.expect("{")?;
        self.skip_separators();
        let mut arms = Vec::new();
        while !self.eat("}") {
            let condition = self.switch_condition()?;
            let body = self.braced_statements()?;
            arms.push(Branch { condition, body });
            self.skip_separators();
        }
        Ok(Node::Switch {
            subject,
            is_exact,
            arms,
        })
    }

    fn switch_condition(&mut self) -> Parsed<Node> {
        if self.eat_keyword("default") {
            Ok(Node::NOTHING)
        } else {
            self.argument_value()
        }
    }

    fn foreach_statement(&mut self) -> Parsed<Node> {
        self.expect("(")?;
        self.skip_lines();
        let variable = self.variable_name().ok_or(UnanalyzableReason::Syntax)?;
        self.skip_lines();
        if !self
            .take_while(is_name_character)
            .eq_ignore_ascii_case("in")
        {
            return Err(UnanalyzableReason::Syntax);
        }
        Ok(Node::ForEach {
            variable,
            items: Box::new(self.statements_until(")")?),
            body: Box::new(self.braced_statements()?),
        })
    }

    /// `while (…) { … }` or `for (…; …; …) { … }`.
    fn loop_statement(&mut self) -> Parsed<Node> {
        let head = Node::Opaque(vec![self.parenthesized()?]);
        let body = self.braced_statements()?;
        Ok(Node::Loop(Box::new(Node::Sequence(vec![head, body]))))
    }

    fn do_statement(&mut self) -> Parsed<Node> {
        let body = self.braced_statements()?;
        if !self.eat_keyword("while") && !self.eat_keyword("until") {
            return Err(UnanalyzableReason::Syntax);
        }
        let condition = Node::Opaque(vec![self.parenthesized()?]);
        Ok(Node::Loop(Box::new(Node::Sequence(vec![body, condition]))))
    }

    fn try_statement(&mut self) -> Parsed<Node> {
        let mut parts = vec![self.braced_statements()?];
        while self.eat_keyword("catch") {
            parts.push(self.error_handler()?);
        }
        if self.eat_keyword("finally") {
            parts.push(self.braced_statements()?);
        }
        Ok(Node::Sequence(parts))
    }

    /// What follows `catch` or `trap`: the types of error, and a block.
    fn error_handler(&mut self) -> Parsed<Node> {
        self.skip_lines();
        while self.peek() == Some('[') {
            self.type_or_attribute()?;
            self.skip_lines();
            self.eat(",");
            self.skip_lines();
        }
        Ok(Node::optional(self.braced_statements()?))
    }

    fn function(&mut self, wrap_body: fn(Node) -> Node) -> Parsed<Node> {
        self.skip_lines();
        let Node::Text(name) = self.word()? else {
            return Err(UnanalyzableReason::Syntax);
        };
        self.skip_lines();
        let mut parameters = Vec::new();
        if self.eat("(") {
            parameters = self.comma_separated(Self::parameter)?;
        }
        let block = self.script_block()?;
        parameters.extend(block.parameters);
        let body = Rc::new(ScriptBlock {
            parameters,
            body: wrap_body(block.body),
        });
        Ok(Node::Function { name, body })
    }
}
