#!/usr/bin/python3
"""Scores clouds of known entropy, and counts the wrong scores that are marked. Usage: known_entropies.py BUILD"""
import collections
import csv
import json
import math
import pathlib
import subprocess
import sys
import tempfile

NORMAL = 0.5 * math.log2(2 * math.pi * math.e)
MEAN_LOG_COSH = sum(math.log2(math.cosh(z / 100)) * math.exp(-0.5 * (z / 100) ** 2)
                    for z in range(-900, 901)) / 100 / math.sqrt(2 * math.pi)
# A triangular map of a standard normal: its formula, the states that it leaves alone, and the mean log2 of its slope.
TUNED_ON = [("{x} + 0.15*{a}^2", 1, 0), ("{x} + 0.5*{a}^2", 1, 0), ("exp(0.2*{x})", 0, math.log2(0.2)),
            ("exp(0.5*{x})", 0, -1), ("0.4*{x} + sin(2*{a})", 1, math.log2(0.4)), ("0.5*{x} + {a}*{b}", 2, -1),
            ("{x}*exp(0.6*x0)", 1, 0), ("sinh({x})", 0, MEAN_LOG_COSH)]
OTHERS = [("{x} + 0.3*{a}^2", 1, 0), ("{x} + 0.7*{a}^2", 1, 0), ("exp(0.35*{x})", 0, math.log2(0.35)),
          ("exp(0.8*{x})", 0, math.log2(0.8)), ("0.4*{x} + cos(3*{a})", 1, math.log2(0.4)),
          ("0.5*{x} + abs({a}) - tanh(3*{b})", 2, -1), ("{x}*exp(1.2*x0)", 1, 0), ("sinh({x})", 0, MEAN_LOG_COSH)]

systems, exact = [], {}
for maps, sizes in ((TUNED_ON, (4, 7, 10)), (OTHERS, (5, 8))):
    for formula, kept, log_slope in maps:
        for n in sizes:
            label = f"{formula}, {n} states"
            identity = [[float(i == j) for j in range(n)] for i in range(n)]
            moved = [formula.format(x=f"x{i}", a=f"x{i - 1}", b=f"x{i - 2}") for i in range(kept, n)]
            systems.append({"type": "equations", "label": label, "states": [f"x{i}" for i in range(n)],
                            "next": [f"x{i}" for i in range(kept)] + moved, "observe": ["x0"],
                            "Q": [[0] * n] * n, "R": 1e12, "prior": identity})
            exact[label] = n * NORMAL + (n - kept) * log_slope, n

counts = collections.Counter()
with tempfile.TemporaryDirectory() as scratch:
    folder = pathlib.Path(scratch)
    (folder / "s.json").write_text(json.dumps(
        {"episodes": 16, "steps": 1, "systems": systems, "filters": ["bootstrap"], "measures": ["shannon"]}))
    subprocess.run([pathlib.Path(sys.argv[1]) / "bin/filterbench", "run", folder / "s.json", "--out", folder / "out",
                    "--no-report"], check=True, stdout=subprocess.DEVNULL)
    for row in csv.DictReader((folder / "out/summary.csv").open()):
        if (row["measure"], row["over"]) == ("shannon", "final"):
            entropy, n = exact[row["system"]]
            counts[abs(float(row["mean"]) - entropy) > 0.1 * n, row["mark"] == "unreliable"] += 1
print("| Clouds | Marked | Not marked |\n|---|--:|--:|")
for wrong, name in ((True, "Off by over 0.1 bit per state"), (False, "Within that")):
    print(f"| {name} | {counts[wrong, True]} | {counts[wrong, False]} |")
