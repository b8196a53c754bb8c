"""Reads a prototype with extents, and checks it against the function's definition.

An extent may name a later parameter, which C forbids. So the extents are taken out, and clang reads
the rest at the end of the file that defines the function, where it knows that file's types. A
second run of clang resolves the names of those types.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from libad import extents, toolchain
from libad.sources import Source
from libad.toolchain import PLUGIN, CompileError

DTYPES = {
    "float": "f",
    "double": "d",
    "_Bool": "?",
    "char": "b",
    "signed char": "b",
    "unsigned char": "B",
    "short": "h",
    "unsigned short": "H",
    "int": "i",
    "unsigned int": "I",
    "long": "l",
    "unsigned long": "L",
}
SAME_TYPES = {"bool": "_Bool", "long long": "long", "unsigned long long": "unsigned long"}
SUFFIX = "_libad_prototype"


@dataclass(frozen=True)
class CType:
    """`element` is a key of DTYPES, or `void`, or any other text for what Python cannot hold."""

    element: str
    is_pointer: bool
    is_const: bool  # what it points to

    def __str__(self) -> str:
        return "const " * self.is_const + self.element + " *" * self.is_pointer

    @property
    def is_handle(self) -> bool:
        return self.is_pointer and self.element not in DTYPES


@dataclass(frozen=True)
class Parameter:
    name: str
    type: CType
    extents: tuple[str, ...]
    is_inout: bool
    may_be_written: bool  # the prototype has a `const` that the definition lacks

    @property
    def is_text(self) -> bool:
        return self.type == CType("char", True, True) and not self.extents

    @property
    def is_handle(self) -> bool:
        return self.type.is_handle or self.is_text

    @property
    def is_size(self) -> bool:
        return not self.type.is_pointer and self.type.element not in ("float", "double")

    @property
    def is_output(self) -> bool:
        return self.type.is_pointer and not self.type.is_const and not self.is_handle

    @property
    def is_input(self) -> bool:
        """Handles are given in order too, but are no operands."""
        return not self.is_size and (self.is_inout or not self.is_output)


@dataclass(frozen=True)
class Signature:
    name: str
    symbol: str
    result: CType
    parameters: tuple[Parameter, ...]


def dtype_of(element: str) -> Any:
    return np.dtype(DTYPES[element])


def split(prototype: str) -> tuple[str, str, list[tuple[str, ...]]]:
    """The function's name, the declaration for clang, and the extents of each parameter."""
    match = re.fullmatch(r"([\w\s*:]*?)\b(\w+)\s*\(([^(){};#]*)\)\s*;?", prototype.strip())
    if not match or not match[1].strip():
        raise ValueError(
            f"{prototype!r} is not like 'void f(const double x[n], int n, double y[3])'"
        )
    texts = [] if match[3].strip() in ("", "void") else match[3].split(",")
    shapes = [tuple(e.strip() for e in re.findall(r"\[([^]]*)]", text)) for text in texts]
    bare = ", ".join(re.sub(r"(\[[^]]*]\s*)+", "[]", text) for text in texts) or "void"
    return match[2], f"{match[1]} {match[2]}{SUFFIX}({bare});", shapes


def declarations(source: Source, flags: Sequence[str], name: str, text: str) -> list[Any]:
    """Those whose names contain `name`, in the source followed by the text."""

    def make(path: Path) -> None:
        if not source.is_current():
            raise CompileError(f"{source.path} has changed; build the model again")
        dump = ("-Xclang", "-ast-dump=json", "-Xclang", f"-ast-dump-filter={name}")
        # `-include` would paste the path into a source.
        both = path.with_suffix(source.path.suffix)
        both.write_bytes(source.path.read_bytes() + f'\n\n#line 1 "prototype"\n{text}\n'.encode())
        folders = ("-iquote", source.path.parent, "-idirafter", PLUGIN.parent / "include")
        output = toolchain.run_clang(*folders, *flags, "-w", "-fsyntax-only", *dump, both)
        path.write_text(json.dumps([summary(node) for node in documents(output)]))

    return list(
        json.loads(toolchain.cached((source.bitcode, name, text), ".json", make).read_text())
    )


def documents(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (start := text.find("{", end)) >= 0:
        node, end = decoder.raw_decode(text, start)
        yield node


def spelling(node: Any) -> str:
    return str(node["type"].get("desugaredQualType", node["type"]["qualType"]))


def summary(node: Any) -> dict[str, Any]:
    inner = node.get("inner", [])
    parameters = [each for each in inner if each["kind"] == "ParmVarDecl"]
    return {
        "name": node.get("name"),
        "symbol": node.get("mangledName"),
        "type": spelling(node) if "type" in node else "",
        "parameters": [(each.get("name", ""), spelling(each)) for each in parameters],
        "is_defined": node["kind"] == "FunctionDecl"
        and any(each["kind"] == "CompoundStmt" for each in inner),
        "is_hidden": node.get("storageClass") == "static" or node.get("variadic", False),
    }


def take_apart(text: str) -> tuple[str, int, bool]:
    """The name that a type is built on, how many pointers lead to it, and whether it is const."""
    base = re.split(r"[*&(\[]", text)[0]
    if re.search(r"\)\s*\(|unnamed|anonymous", text):
        return "void", len(re.findall(r"[*&]", text)), False
    rest = re.sub(r"\[[^]]*]", "", text[len(base) :])
    name = " ".join(word for word in base.split() if word not in ("const", "volatile", "restrict"))
    return name, len(re.findall(r"[*&]", rest)), "const" in base.split()


def resolve(source: Source, flags: Sequence[str], spellings: Sequence[str]) -> list[CType]:
    parts = [take_apart(text) for text in spellings]
    typedefs = "".join(f"typedef {name} t{i}{SUFFIX};" for i, (name, _, _) in enumerate(parts))
    found = {each["name"]: each["type"] for each in declarations(source, flags, SUFFIX, typedefs)}
    types = []
    for i, (_, pointers, is_const) in enumerate(parts):
        name, more, is_inner_const = take_apart(found[f"t{i}{SUFFIX}"])
        name = "int" if name.startswith("enum ") else SAME_TYPES.get(name, name)
        depth = pointers + more
        element = name + " *" * (depth - 1)
        types.append(CType(element, depth > 0, depth == 1 and (is_const or is_inner_const)))
    return types


def types_of(source: Source, flags: Sequence[str], function: Any) -> list[CType]:
    """The result's comes first."""
    result = function["type"].partition("(")[0]
    return resolve(source, flags, [result, *(text for _, text in function["parameters"])])


def difference(declared: list[CType], real: list[CType]) -> str | None:
    if len(declared) != len(real):
        return f"it has {len(real) - 1} parameters, and the prototype {len(declared) - 1}"
    for i, (ours, theirs) in enumerate(zip(declared, real, strict=True)):
        is_untyped = (
            ours.is_pointer and theirs.is_pointer and "void" in (ours.element, theirs.element)
        )
        is_same = is_untyped or replace(ours, is_const=False) == replace(theirs, is_const=False)
        if not is_same or (i and theirs.is_const and not ours.is_const and not ours.is_handle):
            return f"{f'parameter {i}' if i else 'its result'} has type '{theirs}', not '{ours}'"
    return None


def check(signature: Signature, inout: Sequence[str]) -> None:
    sizes = {each.name for each in signature.parameters if each.is_size}
    for each in signature.parameters:
        if not each.name:
            raise ValueError(f"give each parameter of {signature.name} a name")
        if (each.extents or not each.type.is_pointer) and each.type.element not in DTYPES:
            raise ValueError(f"'{each.name}' has type '{each.type}'; pass numbers, or a handle")
        for extent in each.extents:
            if unknown := extents.names_in(extent) - sizes:
                raise ValueError(
                    f"the extent '{min(unknown)}' of '{each.name}' is no integer parameter"
                )
    result = signature.result
    if not result.is_pointer and result.element not in (*DTYPES, "void"):
        raise ValueError(
            f"{signature.name} returns '{result}'; return a number, a handle or nothing"
        )
    if strangers := set(inout) - {each.name for each in signature.parameters if each.is_output}:
        raise ValueError(f"`inout` names '{min(strangers)}', which is no array without `const`")


def definitions(name: str, sources: Sequence[Source], flags: Sequence[str]) -> Iterator[Any]:
    """A file that does not spell the name may still define it, by a macro or in a header."""
    spelled = re.compile(rb"\b" + name.encode() + rb"\s*\(")
    for source in sorted(sources, key=lambda each: not spelled.search(each.path.read_bytes())):
        for function in declarations(source, flags, name, ""):
            if function["name"] == name and function["is_defined"]:
                yield source, function


def read_prototype(
    prototype: str, inout: Sequence[str], sources: Sequence[Source], flags: Sequence[str]
) -> Signature:
    name, declaration, shapes = split(prototype)
    problem = "no source of this model defines it"
    for source, function in definitions(name, sources, flags):
        if function["is_hidden"]:
            problem = "it is static or variadic; call it from a function that is neither"
            continue
        own = declarations(source, flags, name + SUFFIX, declaration)[0]
        declared, real = types_of(source, flags, own), types_of(source, flags, function)
        if problem := difference(declared, real) or "":
            continue
        parameters = tuple(
            Parameter(word, ours, shape, word in inout, ours.is_const and not theirs.is_const)
            for (word, _), ours, theirs, shape in zip(
                own["parameters"], declared[1:], real[1:], shapes, strict=True
            )
        )
        signature = Signature(name, function["symbol"], declared[0], parameters)
        check(signature, inout)
        return signature
    raise CompileError(f"the prototype does not fit the function '{name}': {problem}")
