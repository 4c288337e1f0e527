"""Settings of the whole process are left as they were found, and those of joblib are heeded."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

import fppr
from fppr._results.parallel import run_fits

from .processes import run
from .reference import store

# The thread that enters first leaves first.
OVERLAPPING = """
    import threading
    import scipy.linalg
    from threadpoolctl import threadpool_info
    from fppr._base.threads import one_blas_thread

    def limits():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    def first():
        with one_blas_thread():
            first_is_in.set()
            second_is_in.wait()

    before = limits()
    first_is_in, second_is_in = threading.Event(), threading.Event()
    thread = threading.Thread(target=first)
    thread.start()
    first_is_in.wait()
    with one_blas_thread():
        second_is_in.set()
        thread.join()
        inside = limits()
    print(set(before), set(inside), set(limits()))
"""

UNDER_A_LIMIT = """
    from concurrent.futures import ThreadPoolExecutor
    import scipy.linalg
    from threadpoolctl import threadpool_info, threadpool_limits
    from fppr._base.threads import one_blas_thread

    def limits():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        print(pool.submit(one_blas_thread()(limits)).result(), limits())
"""
needs_two_cores = pytest.mark.skipif(os.cpu_count() < 2, reason="BLAS would have one thread anyway")


@needs_two_cores
def test_a_worker_has_one_blas_thread_while_its_caller_holds_a_limit():
    assert run(UNDER_A_LIMIT) == "{1} {2}"


@needs_two_cores
def test_overlapping_fits_leave_blas_as_it_was():
    assert run(OVERLAPPING, OPENBLAS_NUM_THREADS="2") == "{2} {1} {2}"


def test_read_rds_on_threads_leaves_the_recursion_limit():
    before = sys.getrecursionlimit()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fppr.read_rds, [store.folder("4.6") / "rock.rds"] * 100))
    assert sys.getrecursionlimit() == before


@pytest.mark.parametrize(("n_jobs", "stays"), [(None, False), (1, True)])
def test_a_configured_number_of_jobs_applies_unless_one_is_given(n_jobs, stays):
    with joblib.parallel_config(n_jobs=2):
        threads = set(run_fits(threading.get_ident, [()] * 8, n_jobs, False))
    assert (threads == {threading.get_ident()}) == stays
