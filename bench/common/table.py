"""A table of figures that is printed row by row, as they are measured."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

Row = Mapping[str, float]

LABEL_WIDTH = 12
MIN_WIDTH = 7


def cell(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 1000 else f"{value:.4g}"


class Table:
    def __init__(self, title: str, columns: Sequence[str], label_width: int = LABEL_WIDTH) -> None:
        self.columns = columns
        self.label_width = label_width
        self.rows: list[Row] = []
        self._print(title, columns)

    def add(self, label: str, row: Row, note: str = "") -> None:
        self.rows.append(row)
        self._print(label, [cell(row.get(column)) for column in self.columns], note)

    def print_geometric_means(self, columns: Sequence[str]) -> None:
        """Each mean is over the rows that have the figure."""
        means = {
            column: cell(geometric_mean(values))
            for column in columns
            if (values := [row[column] for row in self.rows if column in row])
        }
        self._print("geomean", [means.get(column, "") for column in self.columns])

    def _print(self, label: str, cells: Sequence[str], note: str = "") -> None:
        aligned = (
            text.rjust(max(MIN_WIDTH, len(column)))
            for text, column in zip(cells, self.columns, strict=True)
        )
        print("  ".join([label.ljust(self.label_width), *aligned, note]).rstrip(), flush=True)
