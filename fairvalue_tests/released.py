"""The releases' own code, out of the project's history."""

import io
import subprocess
import tarfile
from pathlib import Path

RELEASES = {"ce085fa": "0.1.0", "949c2ae": "0.2.0"}  # both write format 1


def unpack(commit, folder):
    """`python -m fairvalue_assets`, run in the folder, is then that release. False without the history."""
    command = ["git", "archive", commit, "fairvalue_assets"]
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True)
    if not archive.returncode:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
            source.extractall(folder, filter="data")
    return not archive.returncode
