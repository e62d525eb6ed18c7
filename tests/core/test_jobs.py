import pickle
import sys
import types

import joblib
import numpy as np
import pytest
from distributed import Client
from pandas.testing import assert_frame_equal

from catlib import Exemplar, Prototype, compare, fit, iterate
from catlib.canini.sweeps import sweep
from catlib.core.jobs import Job, NothingFinished, stop_if_cancelled
from catlib.core.tasks import _Sealed
from catlib.fitting.intervals import intervals
from catlib.fitting.recovery import recover_parameters
from catlib.fitting.search import minimise
from tests.fitting.designs import THREE, TRUTH, answered

GRID = np.indices((4, 4)).reshape(2, -1).T
START = GRID[:, 0] // 2


@pytest.fixture(scope="module")
def trials():
    return answered(4, 50)


def every_kind_of_job(trials):
    options = {"rng": 3}
    pooled = fit(Exemplar(), trials, THREE, **options)
    return [
        pooled.starts,
        fit(Exemplar(), trials, THREE, by="participant", **options).table(),
        intervals(pooled, "bootstrap", draws=4, **options),
        compare([Exemplar(), Prototype()], trials, free="lapse", folds=2, **options),
        recover_parameters(TRUTH, trials, "lapse", repeats=3, **options),
        sweep(TRUTH, {"specificity": [1, 3]}, GRID, START, chains=5, **options),
    ]


def test_a_dask_cluster_gives_the_serial_numbers(trials):
    serial = every_kind_of_job(trials)
    cluster = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1"}
    with Client(**cluster, dashboard_address=None) as client, joblib.parallel_config("dask"):
        spread = every_kind_of_job(trials)
        (done,) = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    assert done >= len(serial)
    for expected, found in zip(serial, spread, strict=True):
        assert_frame_equal(found, expected, check_exact=True)


def test_two_processes_give_the_serial_numbers(trials):
    serial, spread = (fit(Exemplar(), trials, THREE, jobs=jobs, rng=3).starts for jobs in (1, 2))
    assert_frame_equal(spread, serial, check_exact=True)


def test_a_cancelled_job_keeps_what_is_finished_and_can_go_on(trials):
    job = fit.job(Exemplar(), trials, THREE, by="participant", rng=0)
    with pytest.raises(NothingFinished):
        job.result()
    for _ in job:
        if job.done == 2:
            job.cancel()
    assert (job.done, job.total, list(job.result().fits)) == (2, 4, [0, 1])
    whole = fit(Exemplar(), trials, THREE, by="participant", rng=0)
    assert_frame_equal(job.run().table(), whole.table())


def test_a_job_of_steps_goes_on_where_it_was_left_and_does_not_hide_a_failure():
    job = Job(lambda: ((1 / step, step / 8) for step in (1, 2, 4, 0)))
    assert [next(job.steps()) for _ in range(3)] == [(1, 0.125), (0.5, 0.25), (0.25, 0.5)]
    assert (job.done, job.total) == (50, 100)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            job.run()
    assert not job.finished


def test_chains_that_were_cut_short_in_mid_step_come_out_the_same():
    calls = []

    def recall(memory, probes):
        calls.append(probes)
        if len(calls) == 15:
            job.cancel()
        stop_if_cancelled()
        return TRUTH.recall(memory, probes)

    model = TRUTH.replace()
    object.__setattr__(model, "recall", recall)
    job = iterate.job(model, GRID, START, chains=40, rng=0)
    assert (len(job.run()), job.finished) == (6, False)
    assert (job.run().codes == iterate(TRUTH, GRID, START, chains=40, rng=0).codes).all()


def test_cancelling_stops_a_search_at_its_next_evaluation():
    calls = []

    def loss(model):
        calls.append(model)
        if len(calls) == 3:
            job.cancel()
        return (model.metric - 2) ** 4

    job = minimise.job(loss, Exemplar(), "metric")
    assert list(job) == []
    assert len(calls) == 3


def test_a_comparison_grows_as_its_parts_finish(trials):
    tables = list(compare.gradually([TRUTH, Prototype()], trials, free="lapse", starts=1, folds=2))
    assert [len(table) for table in tables] == [3, 4, 4, 4, 4, 4]
    assert [table["held_out_nats"].count() for table in tables] == [2, 2, 2, 3, 3, 4]


def test_a_sweep_is_iterate_at_each_setting_with_one_seed():
    grid = {"specificity": [1, 3], "attention": [(1, 0), (1, 1)]}
    table = sweep(Exemplar(), grid, GRID, START, chains=20, generations=3, rng=5)
    model = Exemplar(specificity=3, attention=(1, 0))
    chains = iterate(model, GRID, START, chains=20, generations=3, rng=5)
    assert len(table) == 12
    assert table["change"][6:9].tolist() == chains.change().mean(axis=0).tolist()


def test_a_task_reaches_a_worker_that_lacks_its_module_and_says_what_to_do(monkeypatch):
    module = types.ModuleType("mine")
    exec("def task(): return 7", vars(module))
    monkeypatch.setitem(sys.modules, "mine", module)
    sent = pickle.dumps(_Sealed(module.task))
    assert pickle.loads(sent)() == 7
    del sys.modules["mine"]
    arrived = pickle.loads(sent)
    with pytest.raises(ValueError, match=r"upload_file\('mine.py'\)"):
        arrived()
