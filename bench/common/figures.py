"""The figures that a timed program prints, and the best of them over several rounds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from .commands import CommandError

Figures = dict[str, float]


def parse_figures(line: str) -> Figures:
    """The line has a name and then fields such as `primal_s=0.5`, as in workloads/harness.h."""
    fields = (field.split("=") for field in line.split()[1:])
    return {name: float(value) for name, value in fields if value != "-"}


def least(first: Figures, second: Figures) -> Figures:
    return {name: min(value, second[name]) for name, value in first.items()}


@dataclass
class Outcome:
    """Each contender has either figures or a complaint."""

    best: dict[str, Figures] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def note(self) -> str:
        lines = (f"{name} failed: {why.splitlines()[0]}" for name, why in self.failures.items())
        return "; ".join(lines)

    def all_best(self) -> dict[str, Figures]:
        """Raises CommandError if any contender has failed."""
        if self.failures:
            raise CommandError(next(iter(self.failures.values())))
        return self.best


def best_in_turns(names: Iterable[str], measure: Callable[[str], Figures], rounds: int) -> Outcome:
    """The contenders take turns, so that drift hits them alike. One that fails drops out."""
    outcome = Outcome()
    for name in [*names] * rounds:
        if name in outcome.failures:
            continue
        try:
            figures = measure(name)
        except CommandError as error:
            outcome.failures[name] = str(error)
            outcome.best.pop(name, None)
        else:
            outcome.best[name] = least(figures, outcome.best.get(name, figures))
    return outcome
