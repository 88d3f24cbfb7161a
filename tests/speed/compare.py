"""Prints filterbench's rate against each peer's. The rates count a whole process's CPU time for filterbench, and
leave out start-up and compilation for the peers."""
import csv
import json
import pathlib
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile

import numpy as np
from peers import numpy_gains

here = pathlib.Path(__file__).parent
programs = pathlib.Path(sys.argv[1])
ROUNDS = 3


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def run(scenario, out, *changes):
    """Runs a scenario, and returns the CPU seconds that the process took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options = [f"--set={change}" for change in changes]
    output_of(programs / "filterbench", "run", scenario, "--out", out, "--threads", "1", "--no-report", *options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def localization_rates(out):
    """Episodes per CPU second, as {job: (ours, theirs)}."""
    scenario = here / "localization.json"
    episodes = json.loads(scenario.read_text())["episodes"]
    peer = json.loads(output_of(sys.executable, here / "peers" / "jax_active.py"))
    trained = 600000
    training = json.dumps([{"type": "neural", "restarts": 1, "episodes": trained}])
    policy = json.dumps([{"type": "neural", "policy": f"{out}/policies/circle-localization_gsf_neural.json"}])
    shutil.rmtree(f"{out}/policies", ignore_errors=True)
    ours = {("localization, random control", "eval_random"): episodes / run(scenario, out),
            ("training, batch 64", "gradient"): trained / run(scenario, out, f"/controllers={training}", "/episodes=1"),
            ("localization, neural control", "eval_neural_untrained"):
                episodes / run(scenario, out, f"/controllers={policy}")}
    return {job: (rate, peer[key]["episodes_per_cpu_second"]) for (job, key), rate in ours.items()}


def gain_rates(out):
    """Solves per CPU second at N = 1000, after checking that both give the same gain on the same particles."""
    rates = {}
    for d in 1, 2, 5:
        eps = 0.1 * d
        for gain, solve in (({"type": "kernel", "epsilon": eps}, lambda x: numpy_gains.diffusion_map(x, x.sum(1), eps)),
                            ({"type": "rkhs", "epsilon": eps, "lambda": 0.01},
                             lambda x: numpy_gains.rkhs_full(x, x.sum(1), eps, 0.01))):
            def timed(trials):
                return run(here / "gains.json", out, f"/gains/0={json.dumps(gain)}", f"/problems/0/dimension={d}",
                           f"/trials={trials}")

            trials = max(3, int(0.5 / timed(1)))
            trials = max(3, int(trials / timed(trials)))
            ours = trials / timed(trials)
            with open(pathlib.Path(out) / "gains.csv") as file:
                rows = np.array([(row["x"], row["estimate"]) for row in csv.DictReader(file)], float)
            x, estimate = rows.T.reshape(2, -1, d)
            gap = np.linalg.norm(estimate - solve(x)) / np.linalg.norm(estimate)
            assert gap < 1e-5, f"{gain} differs from NumPy by {gap}"
            name = f"{gain['type']} gain, d = {d} (differs by {gap:.0e})"
            rates[name] = ours, 1e3 / numpy_gains.cpu_ms(lambda: solve(x), 0.5)
    return rates


with tempfile.TemporaryDirectory() as folder:
    rounds = [{**localization_rates(folder), **gain_rates(folder)} for _ in range(ROUNDS)]
print(f"| Job, per CPU second (median of {ROUNDS}) | filterbench | Peer | Ratio |\n|---|--:|--:|--:|")
for job in rounds[0]:
    ours, theirs = (statistics.median(rates[job][side] for rates in rounds) for side in (0, 1))
    print(f"| {job} | {ours:,.1f} | {theirs:,.1f} | {ours / theirs:.2f} |")
