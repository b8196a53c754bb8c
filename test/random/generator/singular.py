"""Functions at points where they have no slope, so that their partials would divide by zero.

The argument stays 0 as the inputs move a little, so the right derivative is 0 in every mode.
"""

from . import control
from . import expressions as e
from .builder import Builder, Construct

# In these forms {v} is a variable, and {z} is 0 at run time.
ZEROS = ["fmax(sin({v}) - 1.5, 0)", "{v} > 100 ? {v} : 0", "n > 64 ? {v} * {v} : 0"]
USES = [
    "{v} * sqrt({z})",
    "{z} * sqrt({z})",
    "sqrt({z} * {z} * (1 + {v} * {v}))",
    "hypot({z}, {z})",
    "pow({z}, 0.75)",
    "pow({z}, 2 + sin({v}))",
    "({z} > 0.5 ? {v} / sqrt({z}) : {v})",
]


def at_zero(b: Builder) -> None:
    zero = b.fresh("zero")
    b.emit(f"double {zero} = {b.pick(ZEROS).format(v=e.variable(b))};")
    control.absorb(b, f"({e.variable(b)} + {b.pick(USES).format(z=zero, v=e.variable(b))})")


ALWAYS: list[Construct] = [at_zero]
