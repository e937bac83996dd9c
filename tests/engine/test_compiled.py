import os
import subprocess
import sys

import pytest

PROGRAM = """
from cellsieve.engine.compiled import compiled

@compiled
def double(number):
    return 2 * number

print(double(21), len(double.signatures))
"""


@pytest.mark.parametrize(
    ("blocked", "cached_in"),
    [([], ["install"]), (["install/__pycache__"], ["home"]), (["install/__pycache__", "home"], [])],
    ids=["writable", "read-only install", "read-only install and home"],
)
def test_code_is_compiled_anywhere_and_cached_where_it_can_be(tmp_path, blocked, cached_in):
    if blocked and sys.platform == "win32":
        pytest.skip("Windows does not take the cache folder from a variable")
    script = tmp_path / "install" / "program.py"
    script.parent.mkdir()
    script.write_text(PROGRAM)
    # A file in a folder's place stops root too, which permissions would not.
    for name in blocked:
        (tmp_path / name).touch()
    unset = "NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "XDG_CACHE_HOME"
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    variables["HOME"] = str(tmp_path / "home")
    done = subprocess.run([sys.executable, script], env=variables, capture_output=True, text=True)
    assert done.stdout.split() == ["42", "1"], done.stderr
    assert [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbi")] == cached_in
