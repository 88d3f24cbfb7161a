"""Counts how often the fit and the gate come out right on new sets of the five drives.

Usage: trials.py BUILD_FOLDER [FITS [CHECKS]]"""
import collections
import csv
import json
import pathlib
import subprocess
import sys
import tempfile

import simulate

build = pathlib.Path(sys.argv[1]).resolve()
fits, checks = (int(sys.argv[i]) if len(sys.argv) > i else usual for i, usual in ((2, 100), (3, 20)))
scratch = tempfile.TemporaryDirectory()
folder = pathlib.Path(scratch.name)
plain, gated, fitted, _ = json.loads(simulate.SCENARIO.read_text())["filters"]
counts = collections.Counter()


def filterbench(*words):
    done = subprocess.run([build / "bin" / "filterbench", *words], capture_output=True, text=True, cwd=folder)
    if words[0] == "run" and done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def run(out, method, *changes):
    """Runs one filter, always under the same label."""
    changes = f"/data/episodes={folder}/drives/*", "/expect=[]", "/per_row_files=false", *changes
    filterbench("run", simulate.SCENARIO, "--out", out, "--threads=1", "--no-report", "--fresh",
                "--plugins", build / "lib" / "faulty_plugins",
                f"--set=/filters={json.dumps([method | {'label': 'mine'}])}",
                *(f"--set={change}" for change in changes))


def verdicts(old, new, only, *changes):
    run("old", old, *changes), run("new", new, *changes)
    return filterbench("check", "old", "new", *(["--only", only] if only else []))


for seed in range(1, 1 + max(fits, checks)):
    simulate.write_drives(folder / "drives", seed)
    if seed <= fits:
        run("fit", fitted)
        for row in csv.DictReader((folder / "fit" / "fit.csv").read_text().splitlines()):
            name = row["parameter"].split(".")[-1]
            is_near = abs(float(row["estimate"]) - simulate.CONSTANTS[name]) <= 2 * float(row["stderr"] or "nan")
            counts[f"{name} is within two standard errors, of {fits}"] += is_near
    if seed <= checks:
        text = verdicts({"type": plain}, gated, None)
        is_better = "accuracy passes" in text and "accuracy passes: 0 regressed, 0 improved" not in text
        counts[f"the gate passes as an improvement, of {checks}"] += is_better
        counts[f"and passes for speed too, of {checks}"] += is_better and "FAILS" not in text
        timed = {"type": "handicapped", "filter": {"type": "ekf", "gate": gated["gate"]}}
        for slowdown in 0, 0.5:
            text = verdicts(timed, timed | {"slowdown": slowdown}, "speed")
            counts[f"{1 + slowdown} times the time fails, of {checks}"] += "FAILS" in text
        stalling = {"type": "saboteur", "fault": "stall"}
        latency = '/measures=[{"type": "latency", "quantile": 1}]', f"/data/episodes={folder}/drives/day2"
        for step in 1000, 10**6:
            text = verdicts(stalling | {"step": 10**6}, stalling | {"step": step}, "speed", *latency)
            counts[f"{3660 // step} stalls of 400 µs fail latency, of {checks}"] += "mine / recorded: latency" in text
for name, count in counts.items():
    print(f"{name}: {count}")
