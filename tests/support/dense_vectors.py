"""Small dense networks and their vectors."""

from types import SimpleNamespace

import goldvec
import numpy as np


def dense_vectors(folder, outputs=8, cases=6, *, activation="linear", directed=False, **recipe):
    """One layer with 16 inputs. `outputs`, `sums` and `reals` have a row for each case that is not directed."""
    rng = np.random.default_rng(0)
    network = goldvec.Network(16)
    name = network.dense(rng.normal(size=(outputs, 16)), rng.normal(size=outputs), activation)
    inputs = rng.normal(size=(max(cases, 200), 16))
    model = goldvec.quantize(network, inputs, **recipe)
    path = folder / "vectors.h5"
    vectors = goldvec.generate(model, inputs[:cases], path, accumulators=True, directed=directed)
    names = vectors.cases[:cases]
    tensors = [vectors.tensors(case)[name] for case in names]
    return SimpleNamespace(
        path=path,
        vectors=vectors,
        inputs=np.array([vectors.tensors(case)["input"].ravel() for case in names]),
        outputs=np.array(tensors, int).reshape(cases, -1),
        sums=np.array([vectors.accumulators(case)[name].ravel() for case in names], int),
        reals=np.array([model.layer(name).dequantize(tensor).ravel() for tensor in tensors], float),
    )
