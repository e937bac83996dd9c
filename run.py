"""Set cellsieve up in ./.venv and use it. Needs only Python 3.11 to 3.14.

python run.py demo      open napari on a sample; with no display, segment it into ./results
python run.py test      run the linters and all tests; further words go to pytest
python run.py lowest    run the tests on the lowest versions that pyproject.toml allows
python run.py lock      bring requirements.lock into line with pyproject.toml; --upgrade renews it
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
LOCK = "requirements.lock"
UV_VERSION = "0.14.0"
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
# The systems that the README promises wheels for, in uv's words.
PLATFORMS = {
    "x86_64-pc-windows-msvc": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-apple-darwin": PYTHONS[:-1],
    "x86_64-manylinux_2_34": PYTHONS,
}
OLDEST_MACOS = "14.0"
LINUX = sys.platform == "linux"
# Debian's and Ubuntu's names for what Qt and OpenGL need, and for a screen to test on.
VIEWER_PACKAGES = [
    *("fonts-dejavu-core", "libdbus-1-3", "libegl1", "libfontconfig1", "libgl1", "libgl1-mesa-dri"),
    *("libxcb-cursor0", "libxcb-icccm4", "libxcb-image0", "libxcb-keysyms1", "libxcb-randr0"),
    *("libxcb-render-util0", "libxcb-shape0", "libxcb-xinerama0", "libxkbcommon-x11-0"),
]
SCREEN_PACKAGES = ["xauth", "xvfb"]
ON_A_SCREEN = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1440x900x24"] * LINUX
SIDE_BY_SIDE = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadgroup"]


def programs(environment):
    return str(environment / ("Scripts" if os.name == "nt" else "bin"))


def run(*command, environment=VENV, variables=None, stdout=None):
    path = os.pathsep.join([programs(environment), os.environ.get("PATH", "")])
    program = shutil.which(command[0], path=path) or sys.exit(f"{command[0]} is not installed")
    variables = os.environ | {"PATH": path} | (variables or {})
    words = [program, *map(str, command[1:])]
    if status := subprocess.call(words, cwd=ROOT, env=variables, stdout=stdout):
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


def uv(*words, **options):
    """Run uv, which pip puts into .venv the first time."""
    stamp = VENV / f"installed-uv-{UV_VERSION}"
    if not stamp.exists():
        if not shutil.which("pip", path=programs(VENV)):
            # Debian ships Python without the part that puts pip into an environment.
            if not importlib.util.find_spec("ensurepip"):
                install_system_packages(["python3-venv"])
            venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        pip = ["python", "-m", "pip", "--disable-pip-version-check"]
        run(*pip, "install", "--quiet", f"uv=={UV_VERSION}")
        stamp.touch()
    run("uv", "--quiet", *words, **options)


def install(extra):
    """Install an extra at the locked versions, again only when the packaging has changed."""
    files = "pyproject.toml", "napari.yaml", LOCK
    packaging = b"".join((ROOT / name).read_bytes() for name in files)
    stamp = VENV / f"installed-{extra}-{hashlib.sha256(packaging).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing cellsieve into .venv; the first time takes a minute or two.", flush=True)
    # Unlike pip, uv would leave every module to be compiled while the first command waits.
    locked = ["--python", VENV, "--compile-bytecode", "--constraints", LOCK]
    uv("pip", "install", *locked, "--editable", f".[{extra}]")
    run("cellsieve", "compile")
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
    run(*ON_A_SCREEN, "pytest", *SIDE_BY_SIDE, *words)


def lowest(words):
    """Test the minimum versions in pyproject.toml, in an environment of their own."""
    folder = ROOT / ".venv-lowest"
    uv("venv", "--clear", "--python", sys.executable, folder)
    oldest = ["--resolution=lowest-direct", "--only-binary=:all:", "--no-binary=napari-cellsieve"]
    uv("pip", "install", "--python", folder, *oldest, "--editable", ".[test]")
    install_system_packages(VIEWER_PACKAGES + SCREEN_PACKAGES)
    run(*ON_A_SCREEN, "pytest", *SIDE_BY_SIDE, *words, environment=folder)


def lock(words):
    """Pin every package for all systems, then check that each system has wheels for its pins.

    The file is in pip's format because uv.lock would tie every package to one index's addresses.
    """
    resolve = ["pip", "compile", "pyproject.toml", "--extra", "test", "--python", VENV]
    everywhere = ["--universal", "--python-version", PYTHONS[0], "--generate-hashes"]
    header = ["--custom-compile-command", "python run.py lock", "--no-annotate"]
    uv(*resolve, *everywhere, *header, "--output-file", LOCK, *words)
    for platform, pythons in PLATFORMS.items():
        for python in pythons:
            print(f"Looking for wheels: {platform}, Python {python}", flush=True)
            target = ["--python-platform", platform, "--python-version", python]
            pinned = ["--constraints", LOCK, "--only-binary", ":all:"]
            macos = {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
            uv(*resolve, *target, *pinned, variables=macos, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    if (version := "{}.{}".format(*sys.version_info)) not in PYTHONS:
        sys.exit(f"cellsieve needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and this is {version}")
    command, *words = sys.argv[1:] or [""]
    if command == "demo" and not words:
        demo()
    elif command in ("test", "lowest", "lock"):
        {"test": test, "lowest": lowest, "lock": lock}[command](words)
    else:
        sys.exit(__doc__)
