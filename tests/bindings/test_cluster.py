import goldvec
import numpy as np
from distributed import Client
from harness import SHAPES


def test_a_dask_cluster_gives_the_same_scores(shapes):
    model, dataset = goldvec.Model.load(shapes), SHAPES / "calibration"
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as client:
        shared = client.scatter(model, broadcast=True)
        parts = [client.submit(goldvec.predict, shared, dataset, shard=(index, 3)) for index in range(3)]
        rows = np.concatenate(client.gather(parts))
    assert goldvec.score(model, dataset, rows) == goldvec.evaluate(model, dataset)
    assert len(rows) > 12
