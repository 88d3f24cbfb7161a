"""Writes reference_gains.json: the dense NumPy solvers' gains on fixed particles."""
import json
import pathlib
import sys

import numpy as np

here = pathlib.Path(__file__).parent
sys.path.insert(0, str(here.parent / "speed" / "peers"))
import numpy_gains  # noqa: E402

rng = np.random.default_rng(0)
cases = []
for count, dimension in (120, 1), (60, 2), (30, 5):
    x = (rng.choice([-1.0, 1.0], (count, dimension)) + 0.45 * rng.standard_normal((count, dimension))).round(4)
    forcing, eps = np.sin(x).sum(1).round(4), 0.15 * dimension
    rkhs = {"type": "rkhs", "epsilon": eps, "lambda": 0.003}
    for gain, answer in (({"type": "kernel", "epsilon": eps}, numpy_gains.diffusion_map(x, forcing, eps)),
                         (rkhs, numpy_gains.rkhs_full(x, forcing, eps, 0.003)),
                         ({**rkhs, "variant": "subspace"}, numpy_gains.rkhs_subspace(x, forcing, eps, 0.003))):
        cases.append({"gain": gain, "x": x.T.tolist(), "forcing": [forcing.tolist()],
                      "answer": answer.T.round(9).tolist()})
(here / "reference_gains.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
