"""Runs a syntax tree. Floats are computed as doubles; their rounding counts as noise."""

import operator
from collections.abc import Callable
from dataclasses import replace

from . import library
from . import syntax as c
from .errors import UnfitError, require
from .memory import Pointer, Value, allocate, as_int, as_pointer, as_real, is_floating, scalars
from .reals import Real, Record

MAX_CALL_DEPTH = 12

COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
INTEGER_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}


class Interpreter:
    def __init__(self, unit: c.Unit, record: Record, most_statements: int) -> None:
        self.functions = unit.functions
        self.record = record
        self.statements_left = most_statements
        self.call_depth = 0
        self.result: Value | None = None
        self.stack: list[tuple[str, Pointer | None]] = []  # names, with the variables they hide
        self.variables: dict[str, Pointer] = {}
        for variable in unit.variables:
            self.declare(replace(variable, initial=variable.initial or [c.Literal(0)]))
        self.globals = self.variables

    def call(self, name: str, arguments: list[Value]) -> Value:
        if name not in self.functions:
            require(name in library.NAMES, "an unknown function")
            return library.call(self.record, name, arguments)
        require(self.call_depth < MAX_CALL_DEPTH, "recursion is too deep")
        callers_variables, height = self.variables, len(self.stack)
        self.variables = dict(self.globals)
        self.call_depth += 1
        result = self.run_function(self.functions[name], arguments)
        self.call_depth -= 1
        self.unwind(height)
        self.variables = callers_variables
        return result

    def run_function(self, function: c.Function, arguments: list[Value]) -> Value:
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            self.declare(parameter).store(self.convert(argument, parameter.element))
        jump = self.run(function.body)
        if function.result is c.VOID:
            return 0
        if jump != "return" or self.result is None:
            raise UnfitError("a function returns no value")
        return self.convert(self.result, function.result)

    def declare(self, declaration: c.Declaration) -> Pointer:
        kind = declaration.element
        for extent in reversed(declaration.extents):
            kind = c.ArrayOf(kind, as_int(self.evaluate(extent)) * kind.size)
        self.stack.append((declaration.name, self.variables.get(declaration.name)))
        place = self.variables[declaration.name] = allocate(kind)
        if declaration.initial:
            self.initialise(place, [self.evaluate(value) for value in declaration.initial])
        return place

    def initialise(self, place: Pointer, values: list[Value]) -> None:
        if isinstance(values[0], list):
            place.store(values[0])
            return
        place.write(bytes(place.target.size))
        for part, value in zip(scalars(place), values, strict=False):
            part.store(self.convert(value, part.target))

    def unwind(self, height: int) -> None:
        while len(self.stack) > height:
            name, hidden = self.stack.pop()
            self.variables.pop(name).into.alive = False
            if hidden:
                self.variables[name] = hidden

    # Statements return the target of the jump that left them, if one did.

    def run(self, statement: c.Statement) -> str | None:
        self.statements_left -= 1
        require(self.statements_left > 0, "the program runs too long")
        if isinstance(statement, c.Block):
            return self.run_block(statement, 0)
        if isinstance(statement, c.Loop):
            return self.run_loop(statement)
        if isinstance(statement, c.Switch):
            return self.run_switch(statement)
        if isinstance(statement, c.If):
            taken = self.evaluate(statement.condition)
            return self.run(statement.then if taken else statement.otherwise)
        if isinstance(statement, c.Jump):
            self.result = self.evaluate(statement.value) if statement.value else None
            return statement.target
        if isinstance(statement, c.Declaration):
            self.declare(statement)
        else:
            self.evaluate(statement)
        return None

    def run_block(self, block: c.Block, position: int) -> str | None:
        height, jump = len(self.stack), None
        while jump is None and position < len(block.statements):
            jump = self.run(block.statements[position])
            position += 1
            if jump is not None and jump in block.labels:
                position, jump = block.labels[jump], None
        self.unwind(height)
        return jump

    def run_loop(self, loop: c.Loop) -> str | None:
        running = not loop.tests_first or self.evaluate(loop.condition)
        while running:
            jump = self.run(loop.body)
            if jump not in (None, "continue"):
                return None if jump == "break" else jump
            self.run(loop.step)
            running = self.evaluate(loop.condition)
        return None

    def run_switch(self, switch: c.Switch) -> str | None:
        labels = switch.body.labels
        default = labels.get("default", len(switch.body.statements))
        start = labels.get(f"case {as_int(self.evaluate(switch.selector))}", default)
        jump = self.run_block(switch.body, start)
        return None if jump == "break" else jump

    # Expressions

    def evaluate(self, node: c.Expression) -> Value:
        if isinstance(node, c.Name):
            return self.variables[node.name].load() if node.name in self.variables else node.name
        if isinstance(node, c.Binary):
            return self.combine(node.operator, self.evaluate(node.left), self.evaluate(node.right))
        if isinstance(node, c.Literal):
            return Real(node.value) if isinstance(node.value, float) else node.value
        if isinstance(node, c.Assignment):
            return self.assign(node)
        if isinstance(node, c.Call):
            arguments = [self.evaluate(argument) for argument in node.arguments]
            return self.call(str(self.evaluate(node.callee)), arguments)
        if isinstance(node, c.Conditional):
            return self.evaluate(node.then if self.evaluate(node.condition) else node.otherwise)
        if isinstance(node, c.Cast):
            return self.convert(self.evaluate(node.value), node.to)
        if isinstance(node, c.AddressOf):
            return self.locate(node.place)
        return self.locate(node).load()

    def locate(self, node: c.Expression) -> Pointer:
        if isinstance(node, c.Dereference):
            return as_pointer(self.evaluate(node.pointer))
        if isinstance(node, c.Member):
            return self.locate(node.record).member(node.name)
        if isinstance(node, c.Name) and node.name in self.variables:
            return self.variables[node.name]
        raise UnfitError("not a variable")

    def assign(self, node: c.Assignment) -> Value:
        place, value = self.locate(node.place), self.evaluate(node.value)
        if node.operator:
            value = self.combine(node.operator, place.load(), value)
        value = self.convert(value, place.target)
        place.store(value)
        return value

    def combine(self, symbol: str, left: Value, right: Value) -> Value:
        if symbol in COMPARISONS:
            return int(COMPARISONS[symbol](self.difference(left, right), 0))
        if isinstance(left, Pointer):
            return left.moved(as_int(right) if symbol == "+" else -as_int(right))
        if isinstance(left, int) and isinstance(right, int):
            require(symbol not in "/%" or (left >= 0 and right > 0), "a signed division")
            result = INTEGER_OPERATIONS[symbol](left, right)
            require(abs(result) < 2**31, "an integer overflows")
            return result
        return self.record.apply(symbol, as_real(left), as_real(right))

    def difference(self, left: Value, right: Value) -> float:
        if isinstance(left, Pointer) and isinstance(right, Pointer):
            require(left.into is right.into, "a comparison of unrelated pointers")
            return left.offset - right.offset
        return self.record.difference(as_real(left), as_real(right))

    def convert(self, value: Value, kind: c.Type) -> Value:
        if isinstance(value, Pointer):  # as an integer, it moves by bytes
            return value.cast(kind.target if isinstance(kind, c.PointerTo) else c.CHAR)
        if isinstance(kind, c.Scalar) and kind.name == "float":
            return self.record.apply("(float)", as_real(value))
        if is_floating(kind):
            return as_real(value)
        if isinstance(value, Real):
            self.record.difference(value, Real(round(value.value)))
            return int(value.value)
        return value
