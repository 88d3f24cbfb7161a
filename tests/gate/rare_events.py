#!/usr/bin/python3
"""Measures the accuracy gate on blow-ups, heavy tails and logs.

Usage: rare_events.py BUILD_FOLDER [TRIALS [BUILD_FOLDER_FOR_ANOTHER_INSTRUCTION_SET]]
"""
import collections
import copy
import csv
import json
import pathlib
import shutil
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[2]
program = pathlib.Path(sys.argv[1]).resolve() / "bin/filterbench"
trials = int(sys.argv[2]) if len(sys.argv) > 2 else 50
other_program = pathlib.Path(sys.argv[3]).resolve() / "bin/filterbench" if len(sys.argv) > 3 else None

LINEAR = json.loads((ROOT / "tests/cases/gate.json").read_text())
LOG = json.loads((ROOT / "scenarios/robot-log.json").read_text())
LOG["data"]["file"] = str(ROOT / "scenarios" / LOG["data"]["file"])
ENSEMBLE = {"episodes": 200, "steps": 20, "systems": ["growth-model"], "filters": [{"type": "enkf", "members": 50}]}
# Each with a change to its model in the twelfth digit.
HEAVY = {"ekf on coordinated-turn": ("coordinated-turn", "ekf", 1000, 100, {"range_sd": 10.00000000001}),
         "ekf on growth-model": ("growth-model", "ekf", 1000, 50, {"R": 1.000000000001}),
         "ekf on lorenz63": ("lorenz63", "ekf", 200, 200, {"rho": 28.00000000001}),
         "etkf on lorenz63": ("lorenz63", {"type": "etkf", "members": 10}, 100, 300, {"rho": 28.00000000001})}


def run(name, scenario, using=program):
    """Returns how many episodes diverged."""
    shutil.rmtree(folder / name, ignore_errors=True)
    (folder / "s.json").write_text(json.dumps(scenario))
    subprocess.run([using, "run", folder / "s.json", "--out", folder / name, "--no-report"],
                   check=True, capture_output=True)
    with open(folder / name / "summary.csv") as summary:
        return int(next(csv.DictReader(summary))["diverged"])


def record(case):
    check = subprocess.run([program, "check", folder / "baseline", folder / "new", "--only=accuracy"],
                           capture_output=True, text=True)
    assert check.returncode in (0, 1), check.stderr
    alarms[case] += check.returncode
    if check.returncode and "blow-up" not in case:
        print(case, *[line for line in check.stdout.splitlines() if line.startswith("regression")], file=sys.stderr)


def with_model(scenario, model):
    changed = copy.deepcopy(scenario)
    changed["filters"][0]["model"] = model
    return changed


def run_with_one_blow_up(scenario, usual):
    """Bisects for the edge beyond which just one episode's estimate goes."""
    low, high = 5.0, 15.0
    while True:
        edge = (low + high) / 2
        more = run("new", with_model(scenario, {"next": [f"x > {edge} ? 1e6 : 0.9*x"]})) - usual
        if more == 1:
            return
        low, high = (edge, high) if more > 1 else (low, edge)


with tempfile.TemporaryDirectory() as scratch:
    folder = pathlib.Path(scratch)
    alarms = collections.Counter()
    for seed in range(trials):
        own, other = {"seed": seed}, {"seed": trials + seed}
        run_with_one_blow_up(LINEAR | own, run("baseline", LINEAR | own))
        record("linear: one blow-up in 1,000")
        for case, change in {"rerun": own, "other seed": other}.items():
            run("new", LINEAR | change)
            record("linear: " + case)
        run("baseline", ENSEMBLE | own)
        run("new", ENSEMBLE | own | {"filters": [{"type": "enkf", "members": 100}]})
        record("enkf on growth-model: twice the members")
        run("baseline", LOG | own)
        run("new", LOG | other)
        record("robot log: other seed")
        for case, (system, method, episodes, steps, model) in HEAVY.items():
            heavy = {"systems": [system], "filters": [{"type": method} if isinstance(method, str) else method],
                     "episodes": episodes, "steps": steps, "measures": ["rmse", "nees", "log-likelihood"]}
            run("baseline", heavy | own)
            run("new", with_model(heavy | own, model))
            record(case + ": other rounding")
            run("new", heavy | other)
            record(case + ": other seed")
            if other_program:
                run("new", heavy | own, other_program)
                record(case + ": other instruction set")
print(f"| Of {trials} trials | Alarms |\n|---|--:|")
for case, count in alarms.items():
    print(f"| {case} | {count} |")
