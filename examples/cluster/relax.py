#!/usr/bin/env python3
"""Relaxes a cluster of 13 atoms with scipy.optimize, with the derivatives of energy.c."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

import libad


def rough_icosahedron() -> Any:
    golden = (1 + 5**0.5) / 2
    corners = [np.roll([0, a, b], k) for a in (-1, 1) for b in (-golden, golden) for k in range(3)]
    position = 0.6 * np.ravel([[0, 0, 0], *corners])
    position += np.random.default_rng(1).uniform(-0.1, 0.1, position.size)
    return position


def main() -> None:
    model = libad.build(Path(__file__).with_name("energy.c"))
    energy = model.function("double energy(int atoms, const double position[3 * atoms])")
    start = rough_icosahedron()
    print(f"{'start':10} energy {energy(start):.6f}")
    for method, hessp in [("L-BFGS-B", None), ("trust-ncg", energy.hvp())]:
        found = minimize(energy.value_and_grad(), start, method=method, jac=True, hessp=hessp)
        print(f"{method:10} energy {found.fun:.6f} after {found.nit} iterations")
        if not found.success:
            sys.exit(found.message)


if __name__ == "__main__":
    main()
