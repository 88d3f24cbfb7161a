#!/usr/bin/python3
"""Times every filter, measure, controller, gain and command on small and large inputs, slowest first.

The unit of work is one number of a belief at one step, or one coordinate of a particle in one gain solve.

Usage: survey.py BIN_FOLDER [PATTERN]"""
import csv
import itertools
import json
import math
import pathlib
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time

program = pathlib.Path(sys.argv[1]).resolve() / "filterbench"
pattern = re.compile(sys.argv[2] if len(sys.argv) > 2 else "")
scratch = tempfile.TemporaryDirectory()
folder = pathlib.Path(scratch.name)

SYSTEMS = {"circle-localization": 1, "bearing-only": 2, "bimodal-parameter": 1, "ship": 2, "pendulum": 2,
           "growth-model": 1, "lorenz63": 3, "lorenz96": 40, "coordinated-turn": 5, "stochastic-volatility": 1}
SIZE_KEYS = {"gsf": "components", "bootstrap": "particles", "fpf": "particles", "enkf": "members", "etkf": "members",
             "grid": "points"}
FILTERS = [("ekf", 1), ("ukf", 1), ("ckf", 1), ("gauss-hermite", 1), ("gsf", 16), ("enkf", 100), ("etkf", 100),
           ("bootstrap", 1000), ("fpf", 200), ("grid", 64)]
MEASURES = ["rmse", "nees", "covariance-trace", "nll", "lost", "renyi2", "shannon", "mode-rmse", "wasserstein"]


def linear(n):
    def band(diagonal, beside):
        return [[diagonal * (i == j) + beside * (abs(i - j) == 1) for j in range(n)] for i in range(n)]
    return {"type": "linear-gaussian", "F": band(0.8, 0.05), "H": band(1, 0)[::2], "Q": band(0.1, 0.02),
            "R": [row[::2] for row in band(4, 0)[::2]], "prior": band(1, 0)}


def filter_case(name, part, system, n, method, size, **more):
    """A name, the part to time, the scenario, and the units of work in an episode."""
    choice = {"type": method} | ({SIZE_KEYS[method]: size} if method in SIZE_KEYS else {})
    is_mixture = method == "gsf" or method not in SIZE_KEYS
    numbers = size ** n if method == "grid" else size * ((n + 1) * (n + 2) // 2 if is_mixture else n + 1)
    scenario = {"steps": 18, "burn_in": 0, "systems": [system], "filters": [choice], "measures": ["rmse"]} | more
    return f"{name} {method}" + f" {size}" * (method in SIZE_KEYS), part, scenario, 19 * numbers


def cases():
    for (system, n), (method, size) in itertools.product(SYSTEMS.items(), FILTERS):
        yield filter_case(f"filter on {system}:", "filter", system, n, method, size)
    for n, (method, size) in itertools.product((1, 4, 10, 30, 50, 100), FILTERS):
        yield filter_case(f"filter on {n} states:", "filter", linear(n), n, method, size)
    sizes = [("ekf", 1), ("gsf", 4), ("gsf", 500), ("bootstrap", 50), ("bootstrap", 1000), ("bootstrap", 100000),
             ("grid", 128)]
    for system, (method, size) in itertools.product(("circle-localization", "bearing-only", 10, 100), sizes):
        name, n = (system, SYSTEMS[system]) if system in SYSTEMS else (f"{system} states", system)
        choice = system if system in SYSTEMS else linear(n)
        if n * size > 1e6 or (n == 100 and size == 500):
            continue
        yield filter_case(f"filter on {name}:", "filter", choice, n, method, size)
        for measure in MEASURES:
            referee = {"referee": "ekf"} if measure == "wasserstein" else {}
            yield filter_case(f"{measure} on {name}:", "measures", choice, n, method, size, measures=[measure],
                              **referee)
        for controller in ("random", "heuristic", "greedy-entropy") * (system in SYSTEMS):
            yield filter_case(f"{controller} on {name}:", "controller", choice, n, method, size,
                              controllers=[controller])
    for gain, (d, count) in itertools.product(
            ("constant", "galerkin", "kernel", "rkhs", "auto", "bellman", "differential-td"),
            ((1, 50), (1, 1000), (1, 100000), (2, 50), (2, 1000), (2, 20000), (5, 50), (5, 1000), (20, 500))):
        yield (f"gain in {d} dimensions: {gain} {count}", "gain",
               {"particles": [count], "problems": [{"type": "mixture", "dimension": d}], "gains": [gain]}, d * count)


def command(*arguments):
    """The exit status, and the wall and CPU seconds."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    status = subprocess.run([program, *arguments], cwd=folder, capture_output=True).returncode
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return status, time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run(scenario, *options):
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "s.json").write_text(json.dumps(scenario))
    return command("run", "s.json", "--out=out", "--threads=1", "--no-report", *options)


def time_case(part, scenario):
    """Seconds per episode in the part and in the method, from a run of a tenth of a second or more."""
    episodes = 1
    while run(scenario | {"trials" if part == "gain" else "episodes": episodes}, "--time-limit=5")[0] != 2:
        with open(folder / "out/timing.csv") as file:
            row = next(csv.DictReader(file))
        if "time-limit of" in (folder / "out/run.json").read_text():
            return 5 / episodes, math.nan
        if float(row["cpu_seconds"]) > 0.1 or float(row["cpu_seconds"]) == 0:
            return [float(row[key + "_seconds"]) / episodes for key in (part, "gain" if part == "gain" else "filter")]
        episodes = max(4 * episodes, int(0.12 * episodes / float(row["cpu_seconds"])))


def commands():
    localization = {"systems": ["circle-localization"], "filters": ["gsf"], "controllers": ["random"]}
    yield "list", lambda: command("list")
    yield "one episode", lambda: run(localization | {"episodes": 1})
    yield "one episode of four filters", lambda: run(
        localization | {"episodes": 1, "filters": ["ekf", "gsf", "bootstrap", "grid"]})
    yield "a million episodes", lambda: run(localization | {"episodes": 10**6, "filters": ["ekf", "ukf"]})
    yield "report of those", lambda: command("report", "out")
    yield "check of those", lambda: command("check", "out", "out")
    for cells in 200, 2000:
        sweep = {"type": "bootstrap", "particles": 100, "threshold": {"sweep": [i / cells for i in range(cells)]}}
        yield f"{cells:,} cells", lambda: run(localization | {"episodes": 20, "filters": [sweep], "measures": ["rmse"]})
        yield f"report of {cells:,} cells", lambda: command("report", "out")
        yield f"check of {cells:,} cells", lambda: command("check", "out", "out")
    for rows, method in itertools.product((10**5, 10**6), ("ekf", "gsf")):
        (folder / "log.csv").write_text(
            "t,y,angle\n" + "".join(f"{k / 100 + k % 2 / 300:.4f},{math.sin(k / 50):.6f},0.1\n" for k in range(rows)))
        yield f"a log of {rows:,} rows, {method}", lambda: run(
            {"systems": ["pendulum"], "filters": [{"type": "gsf", "components": 16} if method == "gsf" else method],
             "data": {"file": "log.csv", "time": "t", "observations": ["y"], "truth": {"angle": "angle"}}})


timed = [(1e9 * seconds[0] / units, name, *seconds) for name, part, scenario, units in cases()
         if pattern.search(name) and (seconds := time_case(part, scenario))]
print("| Case | ns per unit | ms per episode | Times the filter's |\n|---|--:|--:|--:|")
for cost, name, own, method in sorted(timed, reverse=True):
    print(f"| {name} | {cost:,.2f} | {1e3 * own:.4f} | {own / (method or math.nan):.1f} |")
if pattern.search("commands"):
    print("\n| Command | Wall seconds | CPU seconds |\n|---|--:|--:|")
    for name, act in commands():
        status, wall, cpu = act()
        assert status == 0, name
        print(f"| {name} | {wall:.3f} | {cpu:.3f} |")
