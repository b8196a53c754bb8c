"""What each mode of Inputs/harness.h is given in its shadows, and what it leaves there."""

from program import Program, Shadow

from .sweeps import Sweeps, Vector

Shadows = dict[str, list[Shadow]]


def shadows(program: Program, sweeps: Sweeps) -> Shadows:
    v, w = program.direction, program.seeds
    first = {"forward": [Shadow(v, sweeps.tangents(v))], "reverse": [Shadow(w, sweeps.adjoints(w))]}
    if program.suite == "width":
        return first | wide(program, sweeps)
    if program.suite == "budget":
        adjoints = wide(program, sweeps)["wide_split"]
        return first | {"budget": first["reverse"], "wide_budget": adjoints}
    if program.suite == "second":
        return first | nested(first["forward"][0], first["reverse"][0], sweeps)
    return first | {"split": first["reverse"]}


def wide(program: Program, sweeps: Sweeps) -> Shadows:
    directions = [rotated(program.direction, lane) for lane in range(program.width)]
    seeds = [rotated(program.seeds, lane) for lane in range(program.width)]
    tangents = [Shadow(v, sweeps.tangents(v)) for v in directions]
    adjoints = [Shadow(w, sweeps.adjoints(w)) for w in seeds]
    return {"wide_forward": tangents, "wide_reverse": adjoints, "wide_split": adjoints}


def nested(tangent: Shadow, adjoint: Shadow, sweeps: Sweeps) -> Shadows:
    """The inner call's shadow, then the outer call's: `a` of the primal, and `b` of that shadow."""
    v, w = tangent.before, adjoint.before
    a, b = rotated(v, 1), rotated(w, 1)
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


def rotated(vector: Vector, places: int) -> Vector:
    return [*vector[places:], *vector[:places]]
