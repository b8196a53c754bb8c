"""Code that never runs, and would take untyped memory for something else than it holds.

The analyses cannot tell that it is dead, since they do not know how large `n` gets.
"""

from .builder import RESULT, Builder

# In these forms {p} is the untyped address and {u} a number. Each needs a block of its own.
MISUSES = [
    "float *other = {p}; other[1] = {u} * other[0]; {u} += other[n];",
    "float *other = {p}; for (int k = 0; k < n; k++) other[k] *= {u};",
    "double *other = {p}; for (int k = 0; k < n; k++) {u} += other[k]; *other = {u};",
    "int *other = {p}; other[n] = other[1]++; {u} *= other[0];",
    "long *other = {p}; other[1] = 3 * other[0] + n;",
    "double **other = {p}; other[0][1] = {u}; other[1] = other[0]; {u} += other[n][0];",
    "struct model *other = {p}; other->gain = {u}; {u} *= other->weights[other->count];",
    "struct value *other = {p}; other[n] = other[0]; {u} += value_at(other[1], 0);",
]


def never(b: Builder) -> str:
    return b.pick(["n > 64", "n == 40", "n % 32 == 20"])


def misuse(b: Builder, address: str) -> str:
    return b.pick(MISUSES).format(p=f"(void *)({address})", u=RESULT)


def maybe_branch(b: Builder, address: str) -> None:
    if b.has_dead_code and b.chance(0.6):
        b.emit(f"if ({never(b)}) {{ {misuse(b, address)} }}")


def define_callback(b: Builder, signature: str) -> None:
    """One more function of the type `method` or `transfer`. Other files could take its address."""
    name = b.fresh_global("unused")
    if signature == "method":
        header = f"double {name}(void *self, const double *in, double u, int n)"
        body = [misuse(b, "self"), "return u * in[0];"]
    else:
        header = f"void {name}(void *to, const void *from, size_t n)"
        kind = b.pick(["float", "double", "int"])
        body = [f"double u = ((const {kind} *)from)[1];", misuse(b, "to")]
    b.emit(f"static {header} {{", *body, "}", f"{signature} *{b.fresh_global('spare')} = {name};")
    b.helpers[f"dead {signature}"] = [name]


def callback(b: Builder, signature: str, live: str) -> str:
    """A pointer to the live function, which seems as if it might lead to the dead one."""
    if b.has_dead_code and b.chance(0.6):
        return f"({never(b)} ? {b.helper(f'dead {signature}')} : {live})"
    return live
