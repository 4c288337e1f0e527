"""The sizes at which `ppr` is timed."""

from typing import NamedTuple


class Workload(NamedTuple):
    name: str
    n: int
    p: int = 10
    q: int = 1
    kind: str = "ppr"
    sm_method: str = "supsmu"


WORKLOADS = [
    Workload("48, 3, 1", 48, 3),
    Workload("500, 10, 1", 500),
    Workload("1e4, 10, 1", 10_000),
    Workload("1e4, 10, 1 weighted", 10_000, kind="weighted"),
    Workload("1e4, 50, 1", 10_000, 50),
    Workload("1e4, 10, 5", 10_000, q=5),
    Workload("1e4, 10, 1 spline", 10_000, sm_method="spline"),
    Workload("1e4, 10, 1 gcvspline", 10_000, sm_method="gcvspline"),
    Workload("1e4, 6, 1 tied", 10_000, 6, kind="tied"),
    Workload("1e5, 10, 1", 100_000),
    Workload("supsmu, 1e6", 1_000_000, kind="supsmu"),
    Workload("predict, 1e6", 10_000, kind="predict"),
]
