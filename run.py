"""Set cellsieve up in ./.venv and use it. Needs only Python 3.11 or later.

python run.py demo    open napari on a sample; with no display, segment it into ./results
python run.py test    run the linters and all tests; further words go to pytest
"""

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
LINUX = sys.platform == "linux"
# Debian's and Ubuntu's names for what Qt and OpenGL need, and for a screen to test on.
VIEWER_PACKAGES = [
    *("fonts-dejavu-core", "libdbus-1-3", "libegl1", "libfontconfig1", "libgl1", "libgl1-mesa-dri"),
    *("libxcb-cursor0", "libxcb-icccm4", "libxcb-image0", "libxcb-keysyms1", "libxcb-randr0"),
    *("libxcb-render-util0", "libxcb-shape0", "libxcb-xinerama0", "libxkbcommon-x11-0"),
]
SCREEN_PACKAGES = ["xauth", "xvfb"]


def run(*command):
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    program = shutil.which(command[0], path=path) or sys.exit(f"{command[0]} is not installed")
    words = [program, *command[1:]]
    if status := subprocess.call(words, cwd=ROOT, env=os.environ | {"PATH": path}):
        sys.exit(status)


def install_system_packages(names):
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *names]
    listed = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    if missing := [name for name in names if f"{name} installed" not in listed]:
        print("Installing system packages:", *missing, flush=True)
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        run(*as_root, "apt-get", "update", "-qq")
        install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing]
        run(*as_root, "env", "DEBIAN_FRONTEND=noninteractive", *install)


def install(extra):
    """Install the project with an extra, again only when its packaging has changed."""
    packaging = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "napari.yaml"))
    stamp = VENV / f"installed-{extra}-{hashlib.sha256(packaging).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing cellsieve into .venv; the first time takes a few minutes.", flush=True)
    if not shutil.which("pip", path=PROGRAMS):
        # Debian ships Python without the part that puts pip into an environment.
        if not importlib.util.find_spec("ensurepip"):
            install_system_packages(["python3-venv"])
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]")
    for old in VENV.glob(f"installed-{extra}-*"):
        old.unlink()
    stamp.touch()


def demo():
    install("all")
    image, model = "sample_data/embryo.tif", "sample_data/embryo_model.json"
    if LINUX and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        print("There is no display, so the sample is segmented without napari.", flush=True)
        run("cellsieve", "agita", image, "--model", model, "--track", "-o", "results")
        run("cellsieve", "report", "results")
        print(f"The results are in {ROOT / 'results'}")
    else:
        install_system_packages(VIEWER_PACKAGES)
        run("cellsieve", "view", image, "--dock", "AGITA", "--model", model)


def test(words):
    install("test")
    install_system_packages(VIEWER_PACKAGES + SCREEN_PACKAGES)
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("lint-imports")
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1440x900x24"]
    run(*(screen if LINUX else []), "pytest", *words)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("cellsieve needs Python 3.11 or later")
    if sys.argv[1:] == ["demo"]:
        demo()
    elif sys.argv[1:2] == ["test"]:
        test(sys.argv[2:])
    else:
        sys.exit(__doc__)
