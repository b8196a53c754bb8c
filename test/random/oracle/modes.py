"""What each mode of Inputs/harness.h is given in its shadows, and what it leaves there."""

import math

from program import Program, Shadow

from .sweeps import Sweeps, Vector

Shadows = dict[str, list[Shadow]]


def shadows(program: Program, sweeps: Sweeps) -> Shadows:
    """An open slot starts at 0, so that no other depends on it, and may end as anything."""
    unchecked = program.open_slots()
    return {
        mode: [Shadow(d.before, replaced(d.after, unchecked, math.nan)) for d in given]
        for mode, given in of_suite(program, sweeps).items()
    }


def of_suite(program: Program, sweeps: Sweeps) -> Shadows:
    v, w = lane(program, 0)
    first = {"forward": [Shadow(v, sweeps.tangents(v))], "reverse": [Shadow(w, sweeps.adjoints(w))]}
    if program.suite == "width":
        return first | wide(program, sweeps)
    if program.suite == "budget":
        adjoints = wide(program, sweeps)["wide_split"]
        return first | {"budget": first["reverse"], "wide_budget": adjoints}
    if program.suite == "second":
        return first | nested(first["forward"][0], first["reverse"][0], *lane(program, 1), sweeps)
    if program.suite == "jacobian":
        products = first["forward"] + first["reverse"]
        return first | {"jacobian_forward": products, "jacobian_backward": products}
    if program.suite == "sparse":
        second = [Shadow(v, sweeps.second_adjoints(w, v, plus=[0.0] * len(w))), Shadow(w, w)]
        products = first["forward"] + first["reverse"]
        return first | {"sparse_jacobian": products, "sparse_hessian": second}
    return first | {"split": first["reverse"]}


def wide(program: Program, sweeps: Sweeps) -> Shadows:
    lanes = [lane(program, k) for k in range(program.width)]
    tangents = [Shadow(v, sweeps.tangents(v)) for v, _ in lanes]
    adjoints = [Shadow(w, sweeps.adjoints(w)) for _, w in lanes]
    return {"wide_forward": tangents, "wide_reverse": adjoints, "wide_split": adjoints}


def nested(tangent: Shadow, adjoint: Shadow, a: Vector, b: Vector, sweeps: Sweeps) -> Shadows:
    """The inner call's shadow, then the outer call's: `a` of the primal, and `b` of that shadow."""
    v, w = tangent.before, adjoint.before
    outer = {
        "forward_over_forward": (tangent, sweeps.tangents(a), sweeps.second_tangents(v, a, plus=b)),
        "forward_over_reverse": (adjoint, sweeps.tangents(a), sweeps.second_adjoints(w, a, plus=b)),
        "reverse_over_forward": (tangent, sweeps.second_adjoints(b, v, plus=a), sweeps.adjoints(b)),
        "reverse_over_reverse": (adjoint, sweeps.second_adjoints(w, b, plus=a), sweeps.tangents(b)),
    }
    return {
        mode: [inner, Shadow(a, after_a), Shadow(b, after_b)]
        for mode, (inner, after_a, after_b) in outer.items()
    }


def lane(program: Program, k: int) -> tuple[Vector, Vector]:
    """A direction and seeds. Those of no two lanes are parallel."""
    v, w = ([*vector[k:], *vector[:k]] for vector in (program.direction, program.seeds))
    return replaced(v, program.open_slots(), 0.0), replaced(w, program.open_slots(), 0.0)


def replaced(vector: Vector, slots: set[int], by: float) -> Vector:
    return [by if slot in slots else number for slot, number in enumerate(vector)]
