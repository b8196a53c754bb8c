"""Writes programs, their entry calls and their answers as a C file for Inputs/driver.c."""

import re
from collections.abc import Sequence
from pathlib import Path

from program import HEADERS, INPUTS, Answer, Program, Shadow

HARNESS, DRIVER = INPUTS / "harness.h", INPUTS / "driver.c"

Case = tuple[Program, Answer]


def source(cases: Sequence[Case], modes: Sequence[str]) -> str:
    """A file to be linked with the driver. The cases of one seed share their program's text."""
    parts = [pasted(header) for header in [*HEADERS, HARNESS]]
    for program in {program.seed: program for program, _ in cases}.values():
        parts += [program.source(), entries(program, modes)]
    parts += [description(f"call_{k}", *case, modes) for k, case in enumerate(cases)]
    addresses = "".join(f"&call_{k}, " for k in range(len(cases)))
    parts.append(f"const struct program *const programs[] = {{{addresses}0}};\n")
    return "\n".join(parts)


def stand_alone(cases: Sequence[Case], modes: Sequence[str]) -> str:
    """The same with the driver, and with a plain call, which tests the oracle itself."""
    return source(cases, list(dict.fromkeys(["plain", *modes]))) + "\n" + pasted(DRIVER)


def pasted(path: Path) -> str:
    """Its text, without the includes of files that are pasted before it."""
    return re.sub(r'#include ".*"\n', "", path.read_text())


def entries(program: Program, modes: Sequence[str]) -> str:
    """The driver makes a plain call of a hostile program, to see whether it raises a flag."""
    needed = dict.fromkeys(["plain", *modes] if program.is_hostile else modes)
    lines = ["#undef GROUPS", f"#define GROUPS(width, DUP) {', '.join(groups(program))}"]
    return "\n".join([*lines, *(entry(program, mode) for mode in needed)]) + "\n"


def groups(program: Program) -> list[str]:
    x, y, model, c = program.markers or ("dup", "dup", "dup", None)
    constants = group(c, "", "c") if c else "CONSTANT, constants"
    return [group(x, "", "x"), group(y, "", "y"), constants, group(model, "&", "model")]


def group(marker: str, address: str, member: str) -> str:
    if marker == "dup":
        return f"DUP(width, {address}, {member})"
    size = ", s->n * sizeof(double)" if marker == "scratch" else ""
    return f"ad_{marker}, {address}s->{member}{size}"


def entry(program: Program, mode: str) -> str:
    name, f = f"{mode}_{program.seed}", program.function
    outer, _, inner = mode.upper().partition("_OVER_")
    if inner:
        return f"ENTRY(inner_{name}, CALL_{inner}({f}))\nENTRY({name}, OVER_{outer}(inner_{name}))"
    if mode.startswith("wide"):
        shadows = "STRIDED" if program.seed % 2 else "LISTED"
        return f"ENTRY({name}, CALL_{outer}({f}, {program.width}, {shadows}))"
    if mode.startswith("jacobian"):
        options = f"{mode.replace('jacobian', 'ad')}, {program.width}, {groups(program)[2]}"
        return f"OF_SLOTS(all_{name}, {f})\nENTRY({name}, CALL_JACOBIAN(all_{name}, {options}))"
    if mode.startswith("sparse"):
        side = ["", "ad_forward, ", "", "ad_backward, "][program.seed % 4] * ("jacobian" in mode)
        options = f"{program.seed // 4 % 4}, {side}ad_width, {program.width}"
        return f"OF_SLOTS(all_{name}, {f})\n{outer}({name}, all_{name}, {options})"
    return f"ENTRY({name}, CALL_{outer}({f}))"


def mode_description(mode: str, seed: int, shadows: Sequence[Shadow]) -> str:
    before = braced([braced(shadow.before) for shadow in shadows])
    after = braced([braced(shadow.after).replace("nan", "NAN") for shadow in shadows])
    return braced([f'"{mode}"', f"{mode}_{seed}", len(shadows), before, after])


def description(variable: str, program: Program, answer: Answer, modes: Sequence[str]) -> str:
    seed = program.seed
    described = [mode_description(mode, seed, answer.shadows.get(mode, [])) for mode in modes]
    fields = {
        "seed": seed,
        "modes": braced(described),
        "scratch": f"scratch_{seed}",
        "calls": f"&calls_{seed}",
        "is_hostile": int(program.is_hostile),
        "plain": f"plain_{seed}" if program.is_hostile else 0,
        "n": program.n,
        "offsets": braced(program.offsets),
        "order": braced(program.order),
        "constants": braced(program.constants),
        "initial_scratch": braced(program.scratch),
        "inputs": braced(program.inputs),
        "outputs": braced(answer.outputs),
        "final_scratch": braced(answer.scratch),
        "final_history": braced(answer.history),
        "final_calls": answer.calls,
        "tolerance": answer.tolerance,
    }
    body = "".join(f"    .{name} = {value},\n" for name, value in fields.items())
    return f"static const struct program {variable} = {{\n{body}}};\n"


def braced(values: Sequence[object]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"
