"""A recursive-descent parser. A declaration declares one name, and `sizeof` takes a type."""

import copy
import re
from collections.abc import Callable
from typing import TypeVar

from . import syntax as c
from .errors import require

Item = TypeVar("Item")

TOKEN = re.compile(r'"[^"]*"|\d+\.\d+f?|\w+|->|\+\+|--|&&|\|\||[-+*/<>=!]=|\S')
DIRECTIVE_OR_COMMENT = re.compile(r"#.*|/\*(?s:.*?)\*/")
IGNORED = {"static", "extern", "inline", "const", "restrict", "NOINLINE", "OPAQUE"}
AGGREGATES = ("struct", "union")
LEVELS = ["||", "&&", "== !=", "< > <= >=", "+ -", "* / %"]
PRECEDENCE = {operator: level for level, row in enumerate(LEVELS) for operator in row.split()}
ASSIGNMENTS = {"=", "+=", "-=", "*=", "/="}
ZERO, ONE = c.Literal(0), c.Literal(1)


def parse(source: str, included: c.Unit) -> c.Unit:
    """The definitions of `included`, which stays as it is, and those of the source."""
    parts = {name: copy.copy(part) for name, part in vars(included).items()}
    parser = Parser(source, c.Unit(**parts))
    while parser.tokens:
        parser.definition()
    return parser.unit


class Parser:
    def __init__(self, source: str, unit: c.Unit) -> None:
        tokens: list[str] = TOKEN.findall(DIRECTIVE_OR_COMMENT.sub("", source))
        self.tokens = [token for token in reversed(tokens) if token not in IGNORED]
        self.unit = unit

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[-1 - ahead] if ahead < len(self.tokens) else ""

    def take(self) -> str:
        require(self.tokens, "syntax error")
        return self.tokens.pop()

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def expect(self, token: str) -> None:
        require(self.accept(token), "syntax error")

    def closed_by(self, token: str, item: Item) -> Item:
        self.expect(token)
        return item

    def list_until(self, closer: str, read: Callable[[], Item]) -> list[Item]:
        items = []
        while not self.accept(closer):
            items.append(read())
            self.accept(",")
        return items

    # Declarations

    def definition(self) -> None:
        if self.peek() in AGGREGATES and self.peek(2) == "{":
            self.struct()
        elif self.accept("enum"):
            self.expect("{")
            names = self.closed_by(";", self.list_until("}", self.take))
            self.unit.enumerators |= {name: value for value, name in enumerate(names)}
        elif self.accept("typedef"):  # of a function, which is only ever pointed to
            self.unit.types[self.declaration().name] = c.VOID
            self.list_until(";", self.take)
        else:
            self.function_or_variable()

    def function_or_variable(self) -> None:
        head = self.declaration()
        if self.accept("("):
            if self.peek(1) == ")":
                self.expect("void")
            parameters = self.list_until(")", self.declaration)
            self.unit.functions[head.name] = c.Function(head.element, parameters, self.block())
        else:
            self.unit.variables.append(self.closed_by(";", head))

    def struct(self) -> None:
        keyword, tag = self.take(), self.take()
        struct = self.unit.types[f"{keyword} {tag}"] = c.Struct(is_union=keyword == "union")
        self.expect("{")
        for member in self.list_until("}", lambda: self.closed_by(";", self.declaration())):
            kind = member.element
            for extent in reversed(member.extents):
                assert isinstance(extent, c.Literal)
                kind = c.ArrayOf(kind, int(extent.value) * kind.size)
            struct.add(member.name, kind)
        self.expect(";")

    def at_type(self, ahead: int = 0) -> bool:
        return self.peek(ahead) in self.unit.types or self.peek(ahead) in AGGREGATES

    def type_name(self) -> c.Type:
        name = self.take()
        name += f" {self.take()}" if name in AGGREGATES else ""
        require(name in self.unit.types, "an unknown type")
        kind = self.unit.types[name]
        while self.accept("*"):
            kind = c.PointerTo(kind)
        return kind

    def declaration(self) -> c.Declaration:
        element, name, extents = self.type_name(), self.take(), []
        while self.accept("["):
            extents.append(self.closed_by("]", self.expression()))
        return c.Declaration(name, element, extents, self.initialiser() if self.accept("=") else [])

    def initialiser(self) -> list[c.Expression]:
        if self.accept("{"):
            return [value for part in self.list_until("}", self.initialiser) for value in part]
        return [self.expression()]

    # Statements

    def block(self) -> c.Block:
        self.expect("{")
        block = c.Block([])
        while not self.accept("}"):
            if self.accept("case"):
                block.labels[self.closed_by(":", f"case {self.take()}")] = len(block.statements)
            elif self.peek(1) == ":":
                block.labels[self.closed_by(":", self.take())] = len(block.statements)
            else:
                block.statements.append(self.statement())
        return block

    def statement(self) -> c.Statement:
        if self.peek() == "{":
            return self.block()
        if self.accept("if"):
            condition, then = self.parenthesised(), self.statement()
            return c.If(condition, then, self.statement() if self.accept("else") else ZERO)
        if self.accept("switch"):
            return c.Switch(self.parenthesised(), self.block())
        if self.accept("for"):
            return self.for_loop()
        if self.accept("while"):
            return c.Loop(self.parenthesised(), ZERO, self.statement())
        if self.accept("do"):
            body = self.closed_by("while", self.statement())
            return self.closed_by(";", c.Loop(self.parenthesised(), ZERO, body, tests_first=False))
        return self.closed_by(";", self.simple_statement())

    def for_loop(self) -> c.Statement:
        self.expect("(")
        start = self.closed_by(";", self.simple_statement())
        condition = self.closed_by(";", self.expression())
        step = self.closed_by(")", self.simple_statement())
        return c.Block([start, c.Loop(condition, step, self.statement())])

    def simple_statement(self) -> c.Statement:
        if self.peek() in (";", ")"):
            return ZERO
        if self.peek() in ("break", "continue") or self.accept("goto"):
            return c.Jump(self.take())
        if self.accept("return"):
            return c.Jump("return", None if self.peek() == ";" else self.expression())
        return self.declaration() if self.at_type() else self.expression()

    # Expressions

    def parenthesised(self) -> c.Expression:
        self.expect("(")
        return self.closed_by(")", self.expression())

    def expression(self) -> c.Expression:
        left = self.binary(0)
        if self.accept("?"):
            return c.Conditional(left, self.closed_by(":", self.expression()), self.expression())
        if self.peek() in ASSIGNMENTS:
            return c.Assignment(self.take()[:-1], left, self.expression())
        return left

    def binary(self, lowest: int) -> c.Expression:
        left = self.unary()
        while PRECEDENCE.get(self.peek(), -1) >= lowest:
            operator = self.take()
            left = combine(operator, left, self.binary(PRECEDENCE[operator] + 1))
        return left

    def unary(self) -> c.Expression:
        if self.accept("-"):
            return c.Binary("-", ZERO, self.unary())
        if self.accept("!"):
            return c.Conditional(self.unary(), ZERO, ONE)
        if self.accept("*"):
            return c.Dereference(self.unary())
        if self.accept("&"):
            return c.AddressOf(self.unary())
        if self.peek() in ("++", "--"):
            return c.Assignment(self.take()[0], self.unary(), ONE)
        if self.accept("sizeof"):
            self.expect("(")
            return c.Literal(self.closed_by(")", self.type_name()).size)
        if self.at_type(1) and self.accept("("):
            return c.Cast(self.closed_by(")", self.type_name()), self.unary())
        return self.suffixes(self.primary())

    def primary(self) -> c.Expression:
        if self.peek() == "(":
            return self.parenthesised()
        token = self.take()
        if token[0].isdigit():
            return c.Literal(float(token.rstrip("f")) if "." in token else int(token))
        if token[0] == '"':
            return c.Literal(token[1:-1])
        if token in self.unit.enumerators:
            return c.Literal(self.unit.enumerators[token])
        require(token.isidentifier(), "syntax error")
        return c.Name(token)

    def suffixes(self, left: c.Expression) -> c.Expression:
        while True:
            if self.accept("["):
                left = c.Dereference(c.Binary("+", left, self.closed_by("]", self.expression())))
            elif self.accept("("):
                left = c.Call(left, self.list_until(")", self.expression))
            elif self.accept("."):
                left = c.Member(left, self.take())
            elif self.accept("->"):
                left = c.Member(c.Dereference(left), self.take())
            elif self.accept("++"):
                left = c.Binary("-", c.Assignment("+", left, ONE), ONE)
            elif self.accept("--"):
                left = c.Binary("+", c.Assignment("-", left, ONE), ONE)
            else:
                return left


def combine(operator: str, left: c.Expression, right: c.Expression) -> c.Expression:
    if operator == "&&":
        return c.Conditional(left, c.Conditional(right, ONE, ZERO), ZERO)
    if operator == "||":
        return c.Conditional(left, ONE, c.Conditional(right, ONE, ZERO))
    return c.Binary(operator, left, right)
