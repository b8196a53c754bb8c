#!/usr/bin/env python3
"""Trains a network that sets a heater, so that the far end of the rod in rod.c follows a schedule.

The network maps the time to the heater's power. The loss is on the rod's temperature, so each
gradient passes through the C solver.

usage: train.py [PICTURE]     fit.png by default
"""

import sys
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure

import libad

STEPS, EPOCHS = 200, 600


def plot(path: str, time: Any, wanted: Any, reading: Any, power: Any) -> None:
    figure = Figure(layout="constrained")
    above, below = figure.subplots(2, sharex=True)
    above.plot(time, wanted, "--", label="schedule")
    above.plot(time, reading, label="far end of the rod")
    above.set(ylabel="temperature")
    above.legend()
    below.plot(time, power)
    below.set(xlabel="time", ylabel="heater's power")
    figure.savefig(path)


def main() -> None:
    rod = libad.build(Path(__file__).with_name("rod.c"))
    heat = rod.function("void heat(const double power[steps], int steps, double reading[steps])")

    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    time = torch.linspace(0, 1, STEPS)
    wanted = 0.6 * torch.sigmoid(30 * (time - 0.2)) - 0.3 * torch.sigmoid(20 * (time - 0.65))
    layers = [torch.nn.Linear(1, 32), torch.nn.Tanh(), torch.nn.Linear(32, 1), torch.nn.Softplus()]
    network = torch.nn.Sequential(*layers)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.02)
    for epoch in range(1, EPOCHS + 1):
        power = network(10 * time[:, None] - 5).squeeze(1)
        reading = heat(power)
        loss = torch.mean((reading - wanted) ** 2)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if epoch == 1 or epoch % 20 == 0:
            print(f"\repoch {epoch} of {EPOCHS}: error {loss.sqrt():.4f}", end="", flush=True)

    picture = sys.argv[1] if len(sys.argv) > 1 else "fit.png"
    plot(picture, time, wanted, reading.detach(), power.detach())
    print(f"\nThe fit is in {picture}.")


if __name__ == "__main__":
    main()
