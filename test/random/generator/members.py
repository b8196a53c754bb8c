"""The members that a program's structs may have: their types, first values and uses."""

from collections.abc import Sequence

from . import arrays
from . import expressions as e
from .builder import RESULT, Builder, Record, Vector

OF_RECORDS = {
    "value": "double value;",
    "partner": "double partner;",
    "next": "{struct} *next;",
    "tag": "int tag;",
    "weight": "float weight;",
    "cells": "double cells[{length}];",
    "data": "double *data;",
    "view": "const double *view;",
}
OF_CLASSES = OF_RECORDS | {
    "target": "double *target;",  # one number
    "user": "void *user;",
    "settings": "const void *settings;",
    "peer": "struct object *peer;",
    "label": "char label[11];",
}


def choose(b: Builder, possible: dict[str, str], share: float) -> list[str]:
    optional = [name for name in possible if name != "weight" or b.uses_float]
    chosen = [name for name in optional if name == "value" or b.chance(share)]
    b.rng.shuffle(chosen)
    return chosen


def declarations(b: Builder, members: Sequence[str]) -> str:
    return " ".join(OF_CLASSES[name] for name in members).format(struct=b.struct, length=b.length)


def initial_value(b: Builder, member: str) -> str:
    if member in ("data", "view", "user", "settings"):
        return e.vector(b, writable=member in ("data", "user")).text
    if member == "target":
        return b.pick([f"&{RESULT}", f"&{e.vector(b, writable=True).text}[{e.index(b)}]"])
    if member == "peer":
        return b.pick(b.scope.objects)
    if member == "cells":
        return arrays.braced_values(b)
    if member == "tag":
        return e.integer(b)
    return "0" if member == "next" else e.bounded(b, 1)


def assignment(b: Builder, record: Record, member: str) -> str:
    """Gives the member its first value, where there is no initialiser."""
    place = record.member(member)
    if member == "label":
        return f'snprintf({place}, 11, "part %d", 7 * {e.integer(b)});'
    if member == "cells":
        return f"memcpy({place}, {e.vector(b).text}, {arrays.BYTES});"
    return f"{place} = {initial_value(b, member)};"


def expose(b: Builder, record: Record, members: Sequence[str]) -> None:
    scope, depth = b.scope, record.depth
    for member in members:
        text = record.member(member)
        if member in ("value", "partner", "weight"):
            scope.reals.append(text)
        elif member in ("target", "peer"):
            scope.reals.append(f"{text}[0]" if member == "target" else f"{text}->level")
        elif member == "tag":
            scope.counters.append(text)
        elif member in ("user", "settings"):
            writable = member == "user"
            cast = f"(({arrays.element_type(writable)} *){text})"
            scope.vectors.append(Vector(cast, depth, writable))
        elif member not in ("next", "label"):
            scope.vectors.append(Vector(text, depth, member != "view", member != "cells"))
