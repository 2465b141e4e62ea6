from types import SimpleNamespace

import pytest

from viraal_pipeline.basics import machine
from viraal_pipeline.experiments import local
from viraal_pipeline.experiments.jobs import Bench

GB = 2**30
V1 = "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n1:name=systemd:/\n0::/\n"
MACHINES = {
    "v2 in a container": (
        "0::/\n",
        {
            "memory.max": 4 * GB,
            "memory.current": 3 * GB,
            "memory.stat": f"anon {GB}\nactive_file {GB}\ninactive_file {GB}",
            "cpu.max": "450000 100000",
        },
        (3, 5),
    ),
    "v2 limited further up": (
        "0::/jobs/7\n",
        {
            "jobs/memory.max": 3 * GB,
            "jobs/memory.current": GB,
            "jobs/cpu.max": "50000 100000",
            "jobs/7/memory.max": "max",
            "jobs/7/memory.current": GB,
            "jobs/7/cpu.max": "max 100000",
        },
        (2, 1),
    ),
    "v1 in a container": (
        V1,
        {
            "memory/memory.limit_in_bytes": 2 * GB,
            "memory/memory.usage_in_bytes": 2 * GB,
            "memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {GB}",
            "cpu/cpu.cfs_quota_us": 200000,
            "cpu/cpu.cfs_period_us": 100000,
        },
        (1, 2),
    ),
    "v1 without limits": (
        V1,
        {
            "memory/docker/abc/memory.limit_in_bytes": 9223372036854771712,
            "memory/docker/abc/memory.usage_in_bytes": GB,
            "cpu/docker/abc/cpu.cfs_quota_us": -1,
            "cpu/docker/abc/cpu.cfs_period_us": 100000,
        },
        (100, 64),
    ),
    "no control groups": (None, {}, (100, 64)),
}


@pytest.mark.parametrize("name", MACHINES)
def test_workers_fit_a_containers_memory_and_cores(tmp_path, monkeypatch, name):
    groups, files, (gigabytes, cores) = MACHINES[name]
    files = {f"sys/fs/cgroup/{path}": f"{value}\n" for path, value in files.items()}
    for path, content in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content)
    monkeypatch.setattr(machine, "_ROOT", tmp_path)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=100 * GB))
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)

    workers = local.LocalWorkers(Bench(None, None, None, "cpu", 60), None, None)

    assert (machine.free_memory(), machine.cpu_count()) == (gigabytes * GB, cores)
    assert len(workers._slots) == min(gigabytes, cores)
