#!/usr/bin/python3
"""Measures the gate's false alarms and catches on localization. Usage: trials.py BUILD_FOLDER [TRIALS]"""
import json
import pathlib
import shutil
import subprocess
import sys
import tempfile

build = pathlib.Path(sys.argv[1]).resolve()
trials = int(sys.argv[2]) if len(sys.argv) > 2 else 50
SCENARIO = {"episodes": 40000, "systems": ["circle-localization"], "controllers": ["random"],
            "filters": ["ekf", {"type": "gsf", "components": 12}, {"type": "handicapped", "label": "suspect"}],
            "measures": ["spatial-rmse", "renyi2"]}
# This bias, in standard deviations, raises the final spatial-rmse by 2%.
CASES = {"unchanged": ([], False), "unchanged, other core busy": ([], True),
         "25% slower": (["--set=/filters/2/slowdown=0.25"], False),
         "25% slower, other core busy": (["--set=/filters/2/slowdown=0.25"], True),
         "2% more error": (["--set=/filters/2/bias=0.295"], False)}


def run(out, seed, options=(), busy=False):
    shutil.rmtree(out, ignore_errors=True)
    load = subprocess.Popen(["sha512sum", "/dev/zero"]) if busy else None
    try:
        subprocess.run([build / "bin/filterbench", "run", folder / "s.json", "--out", out, "--no-report",
                        "--plugins", build / "lib/faulty_plugins", f"--set=/seed={seed}", *options],
                       check=True, stdout=subprocess.DEVNULL)
    finally:
        if load:
            load.kill()
            load.wait()


with tempfile.TemporaryDirectory() as name:
    folder = pathlib.Path(name)
    (folder / "s.json").write_text(json.dumps(SCENARIO))
    alarms, named, undecided = ({case: 0 for case in CASES} for _ in range(3))
    for seed in range(trials):
        run(folder / "baseline", seed)
        for case, (options, busy) in CASES.items():
            run(folder / "new", seed, options, busy)
            only = ["--only=accuracy"] if "error" in case else []
            check = subprocess.run([build / "bin/filterbench", "check", folder / "baseline", folder / "new", *only],
                                   capture_output=True, text=True)
            assert check.returncode in (0, 1), check.stderr
            blamed = [line for line in check.stdout.splitlines() if line.startswith("regression in")]
            alarms[case] += check.returncode
            named[case] += any("/ suspect /" in line and ("rmse" if only else "filter") in line for line in blamed)
            undecided[case] += "cannot tell" in check.stdout
print(f"| Of {trials} trials | Alarms | Naming the suspect | With a \"cannot tell\" |\n|---|--:|--:|--:|")
for case in CASES:
    print(f"| {case} | {alarms[case]} | {named[case]} | {undecided[case]} |")
