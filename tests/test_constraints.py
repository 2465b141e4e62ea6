from pathlib import Path

import pytest
from packaging.requirements import Requirement

LINES = (Path(__file__).parents[1] / "constraints.txt").read_text().splitlines()
PINS = [Requirement(line) for line in LINES if not line.startswith("#")]


@pytest.mark.parametrize(
    ("system", "machine", "kernel", "python", "has_wheel"),
    [
        ("linux", "x86_64", "#1 SMP Debian 6.1.76-1", "3.11", True),
        ("linux", "aarch64", "#1 SMP", "3.14", True),
        ("linux", "x86_64", "#1 SMP", "3.15", False),
        ("win32", "AMD64", "10.0.22631", "3.12", True),
        ("win32", "ARM64", "10.0.22631", "3.12", False),
        ("darwin", "arm64", "Darwin Kernel Version 23.1.0: Mon Oct 9", "3.13", True),
        ("darwin", "arm64", "Darwin Kernel Version 22.6.0: Wed Jul 5", "3.11", False),
        ("darwin", "x86_64", "Darwin Kernel Version 23.1.0: Mon Oct 9", "3.11", False),
    ],
)
def test_torch_is_pinned_only_where_it_has_a_wheel(system, machine, kernel, python, has_wheel):
    platform = {
        "sys_platform": system,
        "platform_machine": machine,
        "platform_version": kernel,
        "python_version": python,
    }

    applied = [pin.name for pin in PINS if not pin.marker or pin.marker.evaluate(platform)]

    assert applied == ["torch"] * has_wheel
