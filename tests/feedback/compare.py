#!/usr/bin/python3
"""Measures fpf against its rivals. Usage: compare.py BUILD_FOLDER distances|errors|gains|costs [SYSTEM]..."""
import csv
import json
import pathlib
import subprocess
import sys
import tempfile

program = pathlib.Path(sys.argv[1]).resolve() / "bin/filterbench"
SIZES = (50, 500)


def typed(label, **keys):
    return {"type": "equations", "label": label, "states": ["x"], "prior": 1, **keys}


# Each with its episodes, its steps and the referee's points.
DISTANCES = [
    ("growth-model", 20, 50, 4096), ("stochastic-volatility", 20, 50, 4096), ("bimodal-parameter", 20, 100, 4096),
    (typed("double-well", drift=["x - x^3"], diffusion=[0.7], dt=0.25, observe=["x^2 + 0.3*x"], R=0.3), 10, 30, 2048),
    (typed("counts-with-jumps", next=["0.95*x"], observe=["exp(x)"], likelihood="poisson",
           Q={"weights": [0.9, 0.1], "means": [0, 0], "covariances": [0.01, 0.5]}), 20, 50, 4096),
    (typed("sine-map", next=["2.5*sin(x)"], Q="0.05 + 0.05*x^2", observe=["abs(x - 0.5)"], likelihood="laplace",
           scale=0.4), 10, 30, 384),
    ("ship", 24, 165, 96), ("pendulum", 6, 500, 96), ("bearing-only", 48, 18, 128)]
# Each with its episodes and steps: for the default filter, and for the slower gains.
ERRORS = {"circle-localization": (1000, 18, 60, 18), "bearing-only": (1000, 18, 24, 18),
          "bimodal-parameter": (500, 100, 30, 100), "coordinated-turn": (100, 100, 2, 12),
          "growth-model": (40, 500, 4, 100), "linear-gaussian": (200, 100, 4, 50), "lorenz63": (20, 1000, 2, 164),
          "lorenz96": (4, 1000, 1, 40), "pendulum": (100, 500, 3, 200), "ship": (300, 165, 16, 60),
          "stochastic-volatility": (100, 100, 4, 50)}


def name_of(system):
    return system if isinstance(system, str) else system["label"]


def sized(kind, size, label=None, **keys):
    return {"type": kind, "label": f"{label or kind}-{size}", "members" if kind == "enkf" else "particles": size,
            **keys}


def run(system, episodes, steps, filters, measure, **keys):
    """Each filter's mean over the steps, its failed episodes, and its CPU microseconds per step."""
    scenario = {"systems": [system], "episodes": episodes, "steps": steps, "filters": filters, "measures": [measure],
                **keys}
    if name_of(system) in ("circle-localization", "bearing-only"):
        scenario["controllers"] = ["random"]
    if name_of(system).startswith("lorenz") and steps < 1000:
        scenario["burn_in"] = steps // 3
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        (folder / "s.json").write_text(json.dumps(scenario))
        subprocess.run([program, "run", folder / "s.json", "--out", folder / "out", "--no-report"], check=True,
                       stdout=subprocess.DEVNULL)
        with open(folder / "out/summary.csv") as summary, open(folder / "out/timing.csv") as timing:
            rows = {row["filter"]: row for row in csv.DictReader(summary)
                    if (row["measure"], row["over"]) == (measure, "time")}
            seconds = {row["filter"]: float(row["filter_seconds"]) for row in csv.DictReader(timing)}
    return {label: (float(row["mean"]), int(row["failed"]), 1e6 * seconds[label] / episodes / steps)
            for label, row in rows.items()}


def distances(system, episodes, steps, points):
    def measure(filters):
        return run(system, episodes, steps, filters, "wasserstein", referee={"type": "grid", "points": points})

    found = measure([sized(kind, size) for size in SIZES for kind in ("fpf", "bootstrap")])
    print(name_of(system), *(f"| {size}: {found[f'fpf-{size}'][0]:.4f} against {found[f'bootstrap-{size}'][0]:.4f}"
                             for size in SIZES), flush=True)
    if points > 128:  # one state
        equal = int(1.3 * 500 * found["fpf-500"][2] / found["bootstrap-500"][2])  # more particles cost less each
        rival, _, cost = measure([sized("bootstrap", equal)])[f"bootstrap-{equal}"]
        print(f"  500 take {found['fpf-500'][2]:.0f} us; bootstrap has {rival:.4f} from {equal} in {cost:.0f} us")


def errors(system, episodes, steps, gains):
    rival = "bootstrap" if system == "stochastic-volatility" else "enkf"
    for size in SIZES:
        filters = [sized("fpf", size, gain, **({} if gain == "default" else {"gain": gain})) for gain in gains]
        more = 6 if size == SIZES[0] and "default" not in gains else 1  # few particles are quick, and noisy
        found = run(system, more * episodes, steps, [sized(rival, size), *filters], "rmse")
        print(system, size, f"rmse over {rival}'s:",
              *(f"{gain} {found[f'{gain}-{size}'][0] / found[f'{rival}-{size}'][0]:.3f}" for gain in gains
                if f"{gain}-{size}" in found),
              f"| failed {sum(failed for label, (_, failed, _) in found.items() if rival not in label)}", flush=True)


def costs(system, episodes, steps):
    found = run(system, max(episodes // 5, 2), steps, [sized("fpf", 500), sized("bootstrap", 500)], "rmse")
    own, rival = found["fpf-500"][2], found["bootstrap-500"][2]
    print(f"{system}: {own:.1f} us a step, {own / rival:.1f} times bootstrap", flush=True)


def is_wanted(system):
    return len(sys.argv) == 3 or name_of(system) in sys.argv[3:]


for case in DISTANCES:
    if sys.argv[2] == "distances" and is_wanted(case[0]):
        distances(*case)
for built_in, counts in ERRORS.items():
    if is_wanted(built_in):
        if sys.argv[2] == "errors":
            errors(built_in, *counts[:2], ["default", "constant"])
        if sys.argv[2] == "gains":
            errors(built_in, *counts[2:], ["galerkin", "kernel", "rkhs", "auto"])
        if sys.argv[2] == "costs":
            costs(built_in, *counts[:2])
