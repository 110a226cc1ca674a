//! Classes, enumerations and data sections.

use std::rc::Rc;

use super::{Parsed, Parser, is_name_character};
use crate::action::UnanalyzableReason;
use crate::shell::powershell::syntax::Node;

impl Parser<'_> {
    /// Calls of a class's methods are not followed, so each is taken to run where it is declared.
    pub(super) fn class(&mut self) -> Parsed<Node> {
        self.skip_heading();
        self.expect("{")?;
        let mut code = Vec::new();
        loop {
            self.skip_separators();
            if self.eat("}") {
                return Ok(Node::Opaque(code));
            }
            if self.peek() == Some('[') {
                code.extend(self.type_or_attribute()?.arguments);
            } else if self.peek() == Some('$') {
                code.extend(self.parameter()?.default);
            } else if !self.eat_keyword("static") && !self.eat_keyword("hidden") {
                self.method(&mut code)?;
            }
        }
    }

    fn method(&mut self, code: &mut Vec<Node>) -> Parsed<()> {
        if self.take_while(is_name_character).is_empty() {
            return Err(UnanalyzableReason::Syntax);
        }
        self.expect("(")?;
        let parameters = self.comma_separated(Self::parameter)?;
        self.skip_lines();
        if self.eat(":") && self.eat_keyword("base") {
            code.push(self.parenthesized()?);
        }
        let mut block = self.script_block()?;
        block.parameters = parameters;
        code.push(Node::Block(Rc::new(block)));
        Ok(())
    }

    /// Its members can only be constants.
    pub(super) fn enumeration(&mut self) -> Parsed<Node> {
        self.skip_heading();
        self.expect("{")?;
        loop {
            self.skip_separators();
            if self.eat("}") {
                return Ok(Node::NOTHING);
            }
            if self.take_while(is_name_character).is_empty() {
                return Err(UnanalyzableReason::Syntax);
            }
            self.skip_blanks();
            if self.eat("=") {
                self.expression()?;
            }
        }
    }

    pub(super) fn data_section(&mut self) -> Parsed<Node> {
        self.skip_heading();
        Ok(Node::Opaque(vec![self.braced_statements()?]))
    }

    /// Skips the names between a keyword and its `{`.
    fn skip_heading(&mut self) {
        self.take_while(|c| is_name_character(c) || " \t:,.-[]".contains(c));
    }
}
