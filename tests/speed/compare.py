"""Prints filterbench's rate against each peer's. The rates count a whole process's CPU time for filterbench, and
leave out start-up and compilation for the peers.

Usage: compare.py BIN_FOLDER [localization] [gains] [filters] [typed] [logs]"""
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
from peers import numpy_gains, statsmodels_logs

here = pathlib.Path(__file__).parent
programs = pathlib.Path(sys.argv[1])
scratch = tempfile.TemporaryDirectory()
ROUNDS = 3


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def run(scenario, *changes):
    """Runs a scenario into a new folder. Returns the CPU seconds that the process took, and the folder."""
    out = pathlib.Path(tempfile.mkdtemp(dir=scratch.name))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options = [f"--set={change}" for change in changes]
    output_of(programs / "filterbench", "run", scenario, "--out", out, "--threads", "1", "--no-report", *options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, out


def localization_rates():
    """Episodes per CPU second, as {job: (ours, theirs)}."""
    scenario = here / "localization.json"
    episodes = json.loads(scenario.read_text())["episodes"]
    peer = json.loads(output_of(sys.executable, here / "peers" / "jax_active.py"))
    trained = 600000
    training = json.dumps([{"type": "neural", "restarts": 1, "episodes": trained}])
    training_seconds, out = run(scenario, f"/controllers={training}", "/episodes=1")
    policy = json.dumps([{"type": "neural", "policy": f"{out}/policies/circle-localization_gsf_neural.json"}])
    ours = {("localization, random control", "eval_random"): episodes / run(scenario)[0],
            ("training, batch 64", "gradient"): trained / training_seconds,
            ("localization, neural control", "eval_neural_untrained"):
                episodes / run(scenario, f"/controllers={policy}")[0]}
    return {job: (rate, peer[key]["episodes_per_cpu_second"]) for (job, key), rate in ours.items()}


def gain_rates():
    """Solves per CPU second at N = 1000, after checking that both give the same gain on the same particles."""
    rates = {}
    for d in 1, 2, 5:
        eps = 0.1 * d
        for gain, solve in (({"type": "kernel", "epsilon": eps}, lambda x: numpy_gains.diffusion_map(x, x.sum(1), eps)),
                            ({"type": "rkhs", "epsilon": eps, "lambda": 0.01},
                             lambda x: numpy_gains.rkhs_full(x, x.sum(1), eps, 0.01))):
            def timed(trials):
                return run(here / "gains.json", f"/gains/0={json.dumps(gain)}", f"/problems/0/dimension={d}",
                           f"/trials={trials}")

            trials = max(3, int(0.5 / timed(1)[0]))
            trials = max(3, int(trials / timed(trials)[0]))
            seconds, out = timed(trials)
            with open(out / "gains.csv") as file:
                rows = np.array([(row["x"], row["estimate"]) for row in csv.DictReader(file)], float)
            x, estimate = rows.T.reshape(2, -1, d)
            gap = np.linalg.norm(estimate - solve(x)) / np.linalg.norm(estimate)
            assert gap < 1e-5, f"{gain} differs from NumPy by {gap}"
            name = f"{gain['type']} gain, d = {d} (differs by {gap:.0e})"
            rates[name] = trials / seconds, 1e3 / numpy_gains.cpu_ms(lambda: solve(x), 0.5)
    return rates


def time_mean(out):
    with open(out / "summary.csv") as file:
        return next(float(row["mean"]) for row in csv.DictReader(file) if row["over"] == "time")


def filter_rates():
    """The units of jax_filters.py per CPU second, after checking that both reach the same score."""
    peer = json.loads(output_of(sys.executable, here / "peers" / "jax_filters.py"))
    rates = {}
    for name, key, points, power in (("pendulum", "pendulum_ekf_steps", 1, 0.5),
                                     ("growth", "growth_bootstrap_particle_steps", 1000, 1),
                                     ("lorenz96", "lorenz96_enkf_cycles", 1, 1)):
        scenario = json.loads((here / f"{name}.json").read_text())
        seconds, out = run(here / f"{name}.json")
        score = time_mean(out) ** power
        assert abs(score / peer[key]["score"] - 1) < 0.1, f"{name} scores {score}, and JAX {peer[key]['score']}"
        work = scenario["episodes"] * scenario["steps"] * points
        rates[key.replace("_", " ")] = work / seconds, peer[key]["per_cpu_second"]
    return rates


def typed_rates():
    """Episodes per CPU second of a typed model, with the same model compiled as its peer."""
    typed = json.loads((here / "typed.json").read_text())
    rates = {}
    for name, method, episodes in (("pendulum", "ekf", 65536), ("pendulum", "ukf", 16384),
                                   ("pendulum", "bootstrap", 128),
                                   ("growth-model", "ekf", 65536), ("growth-model", "bootstrap", 128),
                                   ("coordinated-turn", "ekf", 16384), ("stochastic-volatility", "bootstrap", 128),
                                   ("lorenz63", "ekf", 4096), ("lorenz63", "enkf", 256), ("lorenz63", "bootstrap", 32),
                                   ("lorenz96", "ekf", 32), ("lorenz96", "ukf", 16), ("lorenz96", "etkf", 4),
                                   ("lorenz96", "bootstrap", 2)):
        changes = f'/filters=["{method}"]', f"/episodes={episodes}", '/measures=["mse"]'
        rates[f"{name} {method}, typed against compiled"] = [
            episodes / run(here / "pendulum.json", f"/systems/0={json.dumps(system)}", *changes)[0]
            for system in (typed[name], name)]
    return rates


def log_rates():
    """Rows per CPU second on one long log, after checking that both give the same results."""
    rates, rows, timed = {}, 1000000, statsmodels_logs.timed
    log, scenario = (pathlib.Path(scratch.name) / name for name in ("log.csv", "log.json"))

    def ours(*changes):
        """The process's CPU seconds, and the rows of its small files."""
        seconds, out = run(scenario, *changes)
        tables = {name: list(csv.DictReader((out / f"{name}.csv").read_text().splitlines()))
                  for name in ("summary", "timing", "fit") if (out / f"{name}.csv").exists()}
        shutil.rmtree(out)
        return seconds, tables

    for name, model in statsmodels_logs.MODELS.items():
        scenario.write_text(json.dumps({"systems": [{"type": "linear-gaussian", **model}], "filters": ["ekf"],
                                        "data": {"file": log.name, "observations": statsmodels_logs.channels(model)}}))
        statsmodels_logs.write_log(model, rows // 10, log)
        short_seconds = ours()[0]
        peer = statsmodels_logs.Peer(model, statsmodels_logs.write_log(model, rows, log))
        peer.ssm.loglike()  # its first pass allocates
        likelihood, pass_seconds = timed(peer.ssm.loglike)
        seconds, filtered = ours()
        assert abs(float(filtered["summary"][0]["mean"]) / likelihood - 1) < 1e-8, (filtered["summary"], likelihood)
        filter_seconds = timed(peer.ssm.filter)[1]
        jobs = {"filtering against the likelihood pass": (float(filtered["timing"][0]["filter_seconds"]), pass_seconds),
                "the whole process against the filter": (seconds, filter_seconds),
                "the same without per-row files": (ours("/per_row_files=false")[0], filter_seconds),
                "the whole process against that of a tenth of the rows": (seconds, 10 * short_seconds),
                "smoothing": (float(ours('/filters=["rts"]')[1]["timing"][0]["filter_seconds"]),
                              timed(peer.ssm.smooth)[1])}
        free = {"type": "ekf", "model": {"constants": {factor: {"fit": [1e-3, 1e3]} for factor in "qr"}}}
        fitted = ours(f"/systems={json.dumps([statsmodels_logs.typed(model)])}", f"/filters={json.dumps([free])}",
                      "/per_row_files=false")[1]
        factors, fit_seconds = timed(peer.fitted_factors)
        assert np.allclose([float(row["estimate"]) for row in fitted["fit"]], factors, 1e-3), (fitted["fit"], factors)
        jobs["a fit"] = float(fitted["timing"][0]["training_seconds"]), fit_seconds
        rates.update({f"log, {name}: {job}": (rows / one, rows / other) for job, (one, other) in jobs.items()})
    return rates


groups = {"localization": localization_rates, "gains": gain_rates, "filters": filter_rates, "typed": typed_rates,
          "logs": log_rates}
rounds = [{job: rates for name in sys.argv[2:] or groups for job, rates in groups[name]().items()}
          for _ in range(ROUNDS)]
print(f"| Job, per CPU second (median of {ROUNDS}) | filterbench | Peer | Ratio |\n|---|--:|--:|--:|")
for job in rounds[0]:
    ours, theirs = (statistics.median(rates[job][side] for rates in rounds) for side in (0, 1))
    print(f"| {job} | {ours:,.1f} | {theirs:,.1f} | {ours / theirs:.2f} |")
