import os
import subprocess
import sys
from functools import partial

import psutil
import pytest

from tests.support import wait_until
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.labelling.round.spare_core import SpareCore

PARENT = """
import os, time
from viraal_pipeline.labelling.round.spare_core import SpareCore
SpareCore(lambda: (print(os.getpid(), flush=True), time.sleep(300))).result()
"""


def test_it_ends_with_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 60)


def test_its_death_is_put_in_a_line():
    with pytest.raises(InputError, match=r"second process died.*compute\.workers=1"):
        SpareCore(partial(os._exit, 1)).result()
