import os
import subprocess
import sys
from unittest.mock import MagicMock

import psutil

from cellsieve.api import warming

LEAVES_AT_ONCE = """
import psutil, time
from cellsieve.api.warming import warm_up

thread = warm_up("mamle")
while thread.is_alive() and not psutil.Process().children():
    time.sleep(0.01)
print(psutil.Process().children()[0].pid)
"""


def test_the_viewer_starts_a_compiler_only_until_all_is_compiled(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(warming, "cache_folder", lambda: tmp_path)

    def compilers_started():
        with monkeypatch.context() as patch:
            patch.setattr(warming, "subprocess", started := MagicMock())
            warming._compile_elsewhere.cache_clear()
            warming.warm_up("agita").join()
        return started.Popen.call_count

    assert compilers_started() == 1
    assert cli("compile") == (0, "", "")
    assert compilers_started() == 0
    monkeypatch.setattr("numba.__version__", "99")
    assert compilers_started() == 1


def test_the_compiler_ends_with_the_program(tmp_path):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", LEAVES_AT_ONCE], env=variables)
    assert not psutil.pid_exists(int(printed))
    assert not list(tmp_path.rglob("compiled.txt"))
