"""Writes long logs of two linear models, and times statsmodels' Kalman filter, smoother and fit on them."""
import time

import numpy as np
from scipy.signal import lfilter
from statsmodels.tsa.statespace.mlemodel import MLEModel

DT = 0.1
FIRST_GUESS = 3  # of the factors on Q and on R that a fit finds, which are 1
MODELS = {
    "1 state": {"F": [[1]], "H": [[1]], "Q": [[1469.1]], "R": [[15099]]},
    "4 states": {"F": np.kron([[1, DT], [0, 1]], np.eye(2)).tolist(), "H": np.eye(2, 4).tolist(),
                 "Q": np.kron([[DT ** 3 / 3, DT ** 2 / 2], [DT ** 2 / 2, DT]], np.eye(2)).tolist(),
                 "R": (0.25 * np.eye(2)).tolist()}}


def write_log(model, rows, file):
    """Returns the observations as the file has them. Both transitions are upper triangular with a unit diagonal."""
    f, h, q, r = (np.array(model[key], float) for key in "FHQR")
    random = np.random.default_rng(1)
    x = random.multivariate_normal(np.zeros(len(f)), q, rows)
    for i in reversed(range(len(f))):
        x[1:, i] += x[:-1, i + 1:] @ f[i, i + 1:]
        x[:, i] = lfilter([1], [1, -1], x[:, i])
    y = np.round(x @ h.T + random.multivariate_normal(np.zeros(len(h)), r, rows), 6)
    np.savetxt(file, y, "%.6f", ",", header=",".join(channels(model)), comments="")
    return y


def channels(model):
    return [f"y{i + 1}" for i in range(len(model["H"]))]


def typed(model):
    """The model as equations, with a factor on each noise."""
    states = [f"x{i + 1}" for i in range(len(model["F"]))]
    products = {key: [" + ".join(f"{entry}*{x}" for entry, x in zip(row, states) if entry) for row in model[key]]
                for key in "FH"}
    noises = {key: [[f"{key.lower()}*{entry}" for entry in row] for row in model[key]] for key in "QR"}
    return {"type": "equations", "states": states, "next": products["F"], "observe": products["H"], **noises,
            "constants": {"q": FIRST_GUESS, "r": FIRST_GUESS}, "prior": {"diagonal": 1}}


class Peer(MLEModel):
    """Its parameters are the logarithms of the two factors. All settings are the defaults."""

    def __init__(self, model, y):
        n = len(model["F"])
        super().__init__(y, n, initialization="known", initial_state=np.zeros(n), initial_state_cov=np.eye(n))
        self["transition"], self["design"], self["selection"] = model["F"], model["H"], np.eye(n)
        self.noises = np.array(model["Q"], float), np.array(model["R"], float)
        self.update(np.zeros(2))

    def update(self, params, **options):
        factors = np.exp(super().update(params, **options))
        self["state_cov"], self["obs_cov"] = (factor * noise for factor, noise in zip(factors, self.noises))

    def fitted_factors(self):
        """By L-BFGS, without standard errors."""
        return np.exp(self.fit(np.log([FIRST_GUESS] * 2), disp=False, return_params=True))


def timed(job):
    """Its result, and its CPU seconds."""
    start = time.process_time()
    return job(), time.process_time() - start
