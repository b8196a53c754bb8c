"""The loops of simulators, in large programs: stencils, lists of edges and recurrences."""

from collections.abc import Sequence

from .large import Routine, Size
from .nests import over

# Around a vector, a strip of plugin/tune/distribute.c, a strip and a vector, and two strips.
LENGTHS = [*range(6, 11), 16, 17, *range(46, 51), *range(54, 59), 64, 95, 96, 97, 104]
LONGEST_SIDES = {1: 70, 2: 20, 3: 8}  # by the number of dimensions

# Where a stencil finds the neighbour {i} of a point on an axis of length {n}.
EDGES = [
    "({i} + {n}) % {n}",
    "({i} < 0 ? {i} + {n} : {i} >= {n} ? {i} - {n} : {i})",
    "({i} < 0 ? 0 : {i} >= {n} ? {n} - 1 : {i})",
]


def formula(r: Routine, operands: Sequence[str]) -> str:
    """Of about the size of its operands."""
    p, q, s = (r.b.pick(operands) for _ in range(3))
    forms = [f"{p} * {q} - {s} * scale", f"({p} - {q}) * {s}", f"{p} / (1 + {q} * {q})"]
    forms += [f"{p} * {r.root(f'{r.number(0.5)} + {q} * {q}')}"]
    forms += [f"({p} + {s}) / {r.root(f'2 + {q} * {q}')}"]
    rare = [f"({p} > {r.number(0.125)} ? {q} * {s} : {p} / (2 + {s}))", f"{p} * exp(-{q} * {q})"]
    return r.b.pick(rare if r.b.chance(0.2) else forms)


def stencil(r: Routine) -> None:
    """Steps between two buffers that take turns, or are copied, or in place."""
    b, axes = r.b, r.b.pick(["i", "ij", "ij", "ijk"])
    radius = b.pick([1, 1, 2, 4][: 5 - len(axes)])
    least = 2 * radius + 1
    sides = {a: r.size(b.rng.randint(least, LONGEST_SIDES[len(axes)]), radius) for a in axes}
    edges = {axis: b.pick(EDGES) if b.chance(0.4) else "" for axis in axes}
    points = Size.of(1)
    for side in sides.values():
        points = side * points

    def at(array: str, shifts: dict[str, int]) -> str:
        index = ""
        for axis, side in sides.items():
            k = shifts.get(axis, 0)
            moved = f"{axis} {'-' if k < 0 else '+'} {abs(k)}"
            place = (edges[axis] or "{i}").format(i=moved, n=side) if k else axis
            index = f"({index}) * {side} + {place}" if index else place
        return f"{array}[{index}]"

    now, after = r.array(points, is_written=True), r.array(points, is_written=True)
    reach = range(-radius, radius + 1)
    star = [{axis: k} for axis in axes for k in reach if k]
    box = [{axis: b.pick(reach) for axis in axes} for _ in range(4)]
    near = [at(now, shifts) for shifts in b.pick([star[:8], star[-8:], box])]
    weight = b.pick([r.number(0.25), "scale", ""]) or at(r.array(points), {})
    change = f"{weight} * ({' + '.join(near)}) / {len(near) // 2}"
    source = b.pick(["", f" + {formula(r, [at(now, {}), *near])} / 2", f" - {at(after, {})} / 2"])
    turn = b.pick(["swap", "swap", "copy", "in place"])

    r.open([f"for (int step = 0; step < {r.size(b.pick([1, 2, 3]))}; step++)"])
    for axis in b.rng.sample(axes, len(axes)) if b.chance(0.2) else axes:
        halo = 0 if edges[axis] else radius
        r.open([f"for (int {axis} = {halo}; {axis} < {sides[axis] - halo}; {axis}++)"])
    r.emit(
        f"{at(now if turn == 'in place' else after, {})} = {at(now, {})} / 2 + {change}{source};"
    )
    r.close(len(axes))
    if turn == "swap":
        r.emit(f"{r.real} *old = {now};", f"{now} = {after};", f"{after} = old;")
    if turn == "copy":
        r.emit(f"for (int i = 0; i < {points}; i++) {now}[i] = {after}[i];")
    r.close()


def interaction(r: Routine, nodes: Size, edges: Size, to_sum: str) -> None:
    """What passes along the edge `e` from the node `p` to `q`, which is -1 at a boundary."""
    b, members = r.b, r.b.pick([1, 2, 3, 4])
    state, change = r.array(nodes * members), r.array(nodes * members, is_written=True)
    skips = b.chance(0.5)
    r.emit("if (q < 0) continue;" if skips else "if (q < 0) q = 0;")
    values = []
    for k in range(members):
        r.emit(f"{r.real} d{k} = {state}[{members} * p + {k}] - {state}[{members} * q + {k}];")
        values.append(f"d{k}")
    r.emit(f"{r.real} r2 = {' + '.join(f'{d} * {d}' for d in values)};")
    if b.chance(0.4):
        r.emit(f"if (r2 > {r.number(members / 4)}) continue;")
    if b.chance(0.3):  # computed in vain, this would divide by zero
        r.emit(
            f"{r.real} near = 0;", f"if (p != q) near = d0 / {r.root('r2 + (p - q) * (p - q)')};"
        )
        values.append("near")
    values += ["r2", *([f"{r.array(edges)}[e]"] if b.chance(0.5) else [])]
    for _ in range(b.pick([2, 3, 5])):
        name, recent = b.fresh("t"), values + values[-2:]
        r.emit(f"{r.real} {name} = {formula(r, recent)};")
        if b.chance(0.25):
            condition = b.pick(["p < q", "e % 3 == 1", "d0 > scale"])
            r.emit(f"if ({condition}) {name} += {formula(r, recent)};")
        values.append(name)
    ends = b.pick([[("p", "+"), ("q", "-")], [("p", "+"), ("q", "-")], [("q", "+")], []])
    for k in range(members):
        flow = f"{values[-1]} * {b.pick(values)}"
        r.emit(*(f"{change}[{members} * {end} + {k}] {sign}= {flow};" for end, sign in ends))
    if not ends or b.chance(0.5):
        r.emit(f"{b.pick([to_sum, to_sum, f'{change}[0]'])} += {values[-1]} * {values[-2]};")


def index_list(r: Routine, name: str, length: Size, nodes: Size, boundary: int) -> None:
    step, first = r.b.pick([1, 3, 7, 11]), r.b.rng.randrange(9)
    node = f"({step} * e + e / 5 + {first}) % {nodes + boundary} - {boundary}"
    r.emit(f"int {name}[{r.b.pick([length, max(length.values)])}];")
    r.emit(f"for (int e = 0; e < {length}; e++) {name}[e] = {node};")


def edge_list(r: Routine) -> None:
    edges, nodes = r.size(r.b.pick(LENGTHS)), r.size(r.b.rng.randint(3, 30))
    index_list(r, "from", edges, nodes, 0)
    index_list(r, "to", edges, nodes, 1)
    steps = [f"for (int step = 0; step < {r.size(2)}; step++)"] * r.b.chance(0.3)
    r.open([*steps, over(r.b, "e", str(edges))])
    r.emit("int p = from[e];", "int q = to[e];")
    interaction(r, nodes, edges, "total")
    r.close(len(steps) + 1)


def neighbour_list(r: Routine) -> None:
    """The lists of the first nodes overlap, and each is shorter than the one before."""
    edges, nodes = r.size(r.b.pick(LENGTHS)), r.size(r.b.rng.randint(4, 30), least=4)
    index_list(r, "to", edges, nodes, 1)
    r.open([f"for (int p = 0; p < {r.size(r.b.pick([2, 3, 4]))}; p++)"])
    r.emit(f"{r.real} density = 0;")
    r.open([f"for (int e = {r.b.pick([1, 3])} * p; e < {edges}; e++)"])
    r.emit("int q = to[e];")
    interaction(r, nodes, edges, "density")
    r.close()
    r.emit(f"total += {r.b.pick(['density', r.root('1 + density * density')])};")
    r.close()


def recurrence(r: Routine) -> None:
    """Sweeps up and down, as those of a banded solver."""
    b, length = r.b, r.size(r.b.pick(LENGTHS))
    chains = [r.array(length, is_written=True) for _ in range(b.pick([1, 2]))]
    given = [f"{r.array(length)}[i]" for _ in range(b.pick([1, 2]))]
    for _ in range(b.pick([1, 2])):
        lag, upwards = b.pick([1, 1, 1, 2]), b.chance(0.5)
        up = f"for (int i = {lag}; i < {length}; i++)"
        r.open([up if upwards else f"for (int i = {length} - {lag + 1}; i >= 0; i--)"])
        earlier = [f"{chain}[i {'-' if upwards else '+'} {lag}]" for chain in chains]
        for chain, last in zip(chains, earlier, strict=True):
            update = f"-= {b.pick(given)} * {last}"
            solve = f"= ({chain}[i] - {b.pick(given)} * {last}) / (2 + {b.pick(given + earlier)})"
            r.emit(
                f"{chain}[i] {b.pick([update, solve, f'+= {formula(r, given + earlier)} / 2'])};"
            )
        if b.chance(0.3):
            r.emit(f"{b.pick(['total', f'{chains[0]}[0]'])} += {formula(r, given + earlier)} / 8;")
        r.close()


SHAPES = [*[stencil] * 3, *[edge_list] * 2, neighbour_list, *[recurrence] * 2]
