"""The size of the thread pool under an affinity mask and under quotas, on made-up cgroup files."""

import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("RUSHLIGHT_BUILD", Path(__file__).resolve().parents[2] / "build"))
PROCESSORS = 16
POD = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" + "0f" * 18 + ".slice"
CONTAINER = POD + "/cri-containerd-" + "a1" * 32 + ".scope"
CONTROLLERS = "cpuset blkio memory devices freezer net_cls,net_prio perf_event hugetlb pids rdma"


def threads(root, files, count=PROCESSORS, variables=None, **options):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    command = [BUILD / "tests/processors", root, str(count)]
    return int(subprocess.check_output(command, env=variables or {}, **options))


def version_2(group, quotas):
    files = {f"sys/fs/cgroup{folder}/cpu.max": quota for folder, quota in quotas.items()}
    return files | {"proc/self/cgroup": f"0::{group}"}


def version_1(group, quotas, controller="cpu,cpuacct"):
    lines = [f"{12 - i}:{name}:{CONTAINER}" for i, name in enumerate(CONTROLLERS.split())]
    files = {"proc/self/cgroup": "\n".join([*lines, f"2:{controller}:{group}", "0::/"])}
    for folder, quota in quotas.items():
        for name, text in zip(["quota", "period"], quota.replace("max", "-1").split(), strict=True):
            files[f"sys/fs/cgroup/cpu{folder}/cpu.cfs_{name}_us"] = text
    return files


@pytest.mark.parametrize("version", [version_1, version_2])
@pytest.mark.parametrize(
    "group, quotas, expected",
    [
        ("/", {}, PROCESSORS),
        ("/", {"": "max 100000"}, PROCESSORS),
        ("/", {"": "400000 100000"}, 4),
        ("/", {"": "125000 50000"}, 3),
        ("/", {"": "1000 100000"}, 1),
        ("/", {"": "6400000 100000"}, PROCESSORS),
        # The container sees its own group as the root, but under the host's name.
        ("/docker/a1b2", {"": "200000 100000"}, 2),
        (CONTAINER, {"": "max 100000", POD: "800000 100000", CONTAINER: "300000 100000"}, 3),
        (CONTAINER, {"": "max 100000", POD: "500000 100000", CONTAINER: "max 100000"}, 5),
        ("/jobs/a b:c", {"/jobs/a b:c": "600000 100000", "/jobs/other": "100000 100000"}, 6),
    ],
)
def test_quotas(tmp_path, version, group, quotas, expected):
    assert threads(tmp_path, version(group, quotas)) == expected


@pytest.mark.parametrize("controller", ["cpu", "cpuacct,cpu"])
def test_only_the_group_of_the_cpu_controller_counts(tmp_path, controller):
    quotas = {"/job": "700000 100000", CONTAINER: "100000 100000"}
    assert threads(tmp_path, version_1("/job", quotas, controller)) == 7


def test_version_2_beside_many_controllers_of_version_1(tmp_path):
    files = version_2("/job", {"/job": "300000 100000"})
    files["proc/self/cgroup"] = version_1("/", {}, "misc")["proc/self/cgroup"] + "job"
    assert threads(tmp_path, files) == 3


def test_without_proc(tmp_path):
    assert threads(tmp_path, {"sys/fs/cgroup/cpu.max": "300000 100000"}) == 3


@pytest.mark.parametrize("text", ["", "nonsense", "100000", "100000 0", "9" * 99 + " 1"])
def test_a_quota_that_makes_no_sense_is_ignored(tmp_path, text):
    assert threads(tmp_path, version_2("/" + "a" * 5000, {"": text})) == PROCESSORS


def test_the_affinity_mask(tmp_path):
    allowed = sorted(os.sched_getaffinity(0))
    for mask in allowed[:1], allowed[:2]:
        found = threads(tmp_path, {}, 0, preexec_fn=lambda m=mask: os.sched_setaffinity(0, m))
        assert found == len(mask)
    assert threads(tmp_path, version_2("/", {"": "800000 100000"}), count=5) == 5


def test_the_variable_overrides_the_limits(tmp_path):
    files = version_2("/", {"": "100000 100000"})
    assert threads(tmp_path, files, variables={"RUSHLIGHT_THREADS": "3"}) == 3
