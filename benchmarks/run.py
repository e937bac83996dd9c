"""Run the benchmarks, each in a process of its own: python benchmarks/run.py [NAME ...]

They need Linux, the `test` extra, and an otherwise idle machine.
"""

import subprocess
import sys
from pathlib import Path

NAMES = (
    *("peers", "startup", "features", "docks", "long_runs", "mamle_scaling"),
    *("agita_accuracy", "mamle_accuracy", "lineage", "measurements", "given_labels"),
    *("channels", "analyses", "edits", "experiments", "formats"),
)
SCREEN = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1440x900x24")

if __name__ == "__main__":
    chosen = sys.argv[1:] or NAMES
    if set(chosen) - set(NAMES):
        sys.exit(f"the benchmarks are: {' '.join(NAMES)}")
    for name in chosen:
        print(f"\n## {name}\n", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([*SCREEN * (name == "docks"), sys.executable, script], check=True)
