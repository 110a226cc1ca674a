//! Operators, operands, members and types.

use std::rc::Rc;

use super::commands::single_or;
use super::{Parsed, Parser, ends_word, is_name_character};
use crate::action::UnanalyzableReason;
use crate::shell::powershell::dotnet::plain_type_name;
use crate::shell::powershell::syntax::{Accessor, Branch, Node};

const UNARY_WORDS: &[&str] = &["not", "bnot", "join", "split", "isplit", "csplit"];
/// What may follow the digits of a number, in lower case.
const NUMBER_SUFFIXES: &[&str] = &["", "kb", "mb", "gb", "tb", "pb", "l", "d", "u", "ul", "n"];

/// The groups of binary operators, from the one that binds least.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Precedence {
    Logical,
    Comparison,
    Sum,
    Product,
    Format,
}

impl Precedence {
    fn of(operator: &str) -> Self {
        match operator {
            "and" | "or" | "xor" | "band" | "bor" | "bxor" => Self::Logical,
            "+" | "-" => Self::Sum,
            "*" | "/" | "%" => Self::Product,
            "f" | ".." => Self::Format,
            _ => Self::Comparison,
        }
    }

    fn tighter(self) -> Option<Self> {
        match self {
            Self::Logical => Some(Self::Comparison),
            Self::Comparison => Some(Self::Sum),
            Self::Sum => Some(Self::Product),
            Self::Product => Some(Self::Format),
            Self::Format => None,
        }
    }
}

/// What a comma means after an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comma {
    MakesArray,
    /// As between the arguments of a method.
    EndsExpression,
}

/// `[Name]` or `[Name(arguments)]`.
pub(super) struct TypeOrAttribute {
    /// In lower case, and without its namespace.
    pub name: String,
    pub arguments: Vec<Node>,
}

impl Parser<'_> {
    /// Whether an expression starts here, and not a command.
    pub(super) fn is_at_expression(&mut self) -> bool {
        let start = self.rest;
        let is_expression = match self.peek() {
            Some('$' | '\'' | '"' | '(' | '@' | '[' | '{' | '!' | ',' | '+' | '-') => true,
            _ => self.number().is_some(),
        };
        self.rest = start;
        is_expression
    }

    pub(super) fn expression(&mut self) -> Parsed<Node> {
        self.ternary(Comma::MakesArray)
    }

    pub(super) fn ternary(&mut self, comma: Comma) -> Parsed<Node> {
        let condition = self.binary(Precedence::Logical, comma)?;
        if self.is_at_assignment() || !self.eat("?") {
            return Ok(condition);
        }
        let body = self.nested(|parser| parser.ternary(comma))?;
        self.expect(":")?;
        Ok(Node::If {
            branches: vec![Branch { condition, body }],
            otherwise: Box::new(self.nested(|parser| parser.ternary(comma))?),
        })
    }

    fn binary(&mut self, precedence: Precedence, comma: Comma) -> Parsed<Node> {
        let first = self.binary_operand(precedence, comma)?;
        let mut rest = Vec::new();
        while let Some(operator) = self.binary_operator(precedence) {
            rest.push((operator, self.binary_operand(precedence, comma)?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        let first = Box::new(first);
        Ok(Node::Binary { first, rest })
    }

    fn binary_operand(&mut self, precedence: Precedence, comma: Comma) -> Parsed<Node> {
        if let Some(tighter) = precedence.tighter() {
            return self.binary(tighter, comma);
        }
        let mut elements = vec![self.unary()?];
        while comma == Comma::MakesArray && self.eat(",") {
            elements.push(self.unary()?);
        }
        Ok(single_or(elements, Node::Array))
    }

    fn binary_operator(&mut self, precedence: Precedence) -> Option<String> {
        if self.is_at_assignment() || self.rest.starts_with("*>") {
            return None;
        }
        let start = self.rest;
        let operator = self
            .word_operator()
            .or_else(|| self.symbol(&["..", "??", "+", "-", "*", "/", "%"]))
            .filter(|operator| Precedence::of(operator) == precedence);
        if operator.is_none() {
            self.rest = start;
        }
        operator
    }

    fn word_operator(&mut self) -> Option<String> {
        if self.peek() != Some('-') || !self.peek_at(1)?.is_ascii_alphabetic() {
            return None;
        }
        self.advance().ok()?;
        let word = self.take_while(|c| c.is_ascii_alphabetic());
        Some(word.to_ascii_lowercase())
    }

    fn symbol(&mut self, symbols: &[&str]) -> Option<String> {
        let symbol = *symbols
            .iter()
            .find(|&symbol| self.rest.starts_with(symbol))?;
        self.eat(symbol);
        Some(symbol.into())
    }

    /// An operand with its unary operators and casts, and the blanks after it.
    fn unary(&mut self) -> Parsed<Node> {
        self.skip_lines();
        let node = self.nested(Self::prefixed_operand)?;
        self.skip_blanks();
        Ok(match self.symbol(&["++", "--"]) {
            Some(operator) => {
                self.skip_blanks();
                let operand = Box::new(node);
                Node::Unary { operator, operand }
            }
            None => node,
        })
    }

    fn prefixed_operand(&mut self) -> Parsed<Node> {
        if self.peek() == Some('[') {
            return self.type_or_cast();
        }
        let operator = match self.word_operator() {
            Some(word) if UNARY_WORDS.contains(&word.as_str()) => Some(word),
            Some(_) => return Err(UnanalyzableReason::Syntax),
            None => self.symbol(&["++", "--", "!", "+", "-", ","]),
        };
        match operator {
            Some(operator) => {
                let operand = Box::new(self.unary()?);
                Ok(Node::Unary { operator, operand })
            }
            None => self.accessed_operand(),
        }
    }

    fn type_or_cast(&mut self) -> Parsed<Node> {
        let type_name = self.type_or_attribute()?.name;
        if self.rest.starts_with([':', '.']) {
            return self.accessors(Node::Type(type_name));
        }
        self.skip_blanks();
        if matches!(self.peek(), Some('-' | '+' | ',')) || !self.is_at_expression() {
            return Ok(Node::Type(type_name));
        }
        let operand = Box::new(self.unary()?);
        Ok(Node::Cast { type_name, operand })
    }

    pub(super) fn type_or_attribute(&mut self) -> Parsed<TypeOrAttribute> {
        self.expect("[")?;
        let name = self.take_while(|c| !matches!(c, '[' | ']' | '('));
        let name = plain_type_name(name);
        let mut arguments = Vec::new();
        if self.eat("(") {
            arguments = self.comma_separated(Self::attribute_argument)?;
        }
        // The brackets of an array or a generic type: `[string[]]`, `[List[int]]`.
        let mut open_brackets = 1_usize;
        while open_brackets > 0 {
            match self.advance()? {
                '[' => open_brackets += 1,
                ']' => open_brackets -= 1,
                _ => {}
            }
        }
        Ok(TypeOrAttribute { name, arguments })
    }

    /// `value`, `Name` or `Name = value`.
    fn attribute_argument(&mut self) -> Parsed<Node> {
        if self.peek().is_some_and(char::is_alphabetic) {
            let name = self.take_while(is_name_character);
            self.skip_blanks();
            if !self.eat("=") {
                return Ok(Node::Text(name.into()));
            }
        }
        self.ternary(Comma::EndsExpression)
    }

    /// The rest of a list whose `(` has been read.
    pub(super) fn comma_separated<T>(
        &mut self,
        element: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut elements = Vec::new();
        self.skip_lines();
        while !self.eat(")") {
            if !elements.is_empty() {
                self.expect(",")?;
                self.skip_lines();
            }
            elements.push(element(self)?);
            self.skip_lines();
        }
        Ok(elements)
    }

    /// An operand with the members, calls and indexes that directly follow it.
    pub(super) fn accessed_operand(&mut self) -> Parsed<Node> {
        let operand = self.operand()?;
        self.accessors(operand)
    }

    fn operand(&mut self) -> Parsed<Node> {
        if self.eat("(") {
            return Ok(Node::Parenthesized(Box::new(self.statements_until(")")?)));
        }
        if self.eat("@(") {
            return Ok(Node::Array(vec![self.statements_until(")")?]));
        }
        if self.eat("$(") {
            return self.statements_until(")");
        }
        if self.eat("@{") {
            return self.table();
        }
        if let Some(name) = self.variable_name() {
            return Ok(Node::Variable(name));
        }
        match (self.peek(), self.peek_at(1)) {
            (Some('{'), _) => Ok(Node::Block(Rc::new(self.script_block()?))),
            (Some('\'' | '"'), _) => self.string(),
            (Some('@'), Some('\'' | '"')) => self.here_string(),
            _ => self.number().ok_or(UnanalyzableReason::Syntax),
        }
    }

    /// Takes a number. `7z` and `2to3` are not numbers. On failure, some text may have been taken.
    fn number(&mut self) -> Option<Node> {
        let start = self.rest;
        if self.eat("0x") {
            self.take_while(|c| c.is_ascii_hexdigit());
        } else {
            self.take_while(|c| c.is_ascii_digit());
            if self.peek_at(1).is_some_and(|c| c.is_ascii_digit()) && self.eat(".") {
                self.take_while(|c| c.is_ascii_digit());
            }
        }
        if self.rest.len() == start.len() {
            return None;
        }
        let suffix = self.take_while(is_name_character).to_ascii_lowercase();
        let is_exponent = suffix
            .strip_prefix('e')
            .is_some_and(|digits| digits.parse::<u16>().is_ok());
        let is_whole = self.rest.starts_with("..")
            || self
                .peek()
                .is_none_or(|c| ends_word(c) || "+-*/%=]>#!?:".contains(c));
        if !is_whole || !(is_exponent || NUMBER_SUFFIXES.contains(&suffix.as_str())) {
            return None;
        }
        Some(Node::Text(start[..start.len() - self.rest.len()].into()))
    }

    /// The rest of a hash table whose `@{` has been read.
    fn table(&mut self) -> Parsed<Node> {
        let mut entries = Vec::new();
        self.skip_separators();
        while !self.eat("}") {
            let key = if self.peek().is_some_and(is_name_character) {
                let name = self.take_while(|c| is_name_character(c) || matches!(c, '-' | '.'));
                Node::Text(name.into())
            } else {
                self.unary()?
            };
            self.expect("=")?;
            entries.push((key, self.statement()?));
            self.skip_separators();
        }
        Ok(Node::Table(entries))
    }

    fn accessors(&mut self, target: Node) -> Parsed<Node> {
        let mut accessors = Vec::new();
        loop {
            if self.eat("[") || self.eat("?[") {
                accessors.push(Accessor::Member(self.expression()?));
                self.expect("]")?;
            } else if !self.rest.starts_with("..") && self.symbol(&[".", "?.", "::"]).is_some() {
                accessors.push(self.member()?);
            } else {
                break;
            }
        }
        if accessors.is_empty() {
            return Ok(target);
        }
        let target = Box::new(target);
        Ok(Node::Access { target, accessors })
    }

    fn member(&mut self) -> Parsed<Accessor> {
        self.skip_lines();
        let name = match self.take_while(is_name_character) {
            "" => self.operand()?,
            name => Node::Text(name.into()),
        };
        let arguments = if self.eat("(") {
            self.comma_separated(|parser| parser.ternary(Comma::EndsExpression))?
        } else if self.peek() == Some('{') {
            // `$list.ForEach{ … }`
            vec![self.operand()?]
        } else {
            return Ok(Accessor::Member(name));
        };
        Ok(Accessor::Call {
            method: name,
            arguments,
        })
    }
}
