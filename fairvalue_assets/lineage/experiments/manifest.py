"""An export's manifest: what was built, from what, and a checksum of every file."""

import hashlib
import json
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel, Field

from fairvalue_assets.errors import UserError
from fairvalue_assets.orchestration.objects import digest
from fairvalue_assets.orchestration.records import Numbers

MANIFEST = "manifest.json"
REQUIREMENTS = "requirements.txt"


class Entry(BaseModel):
    """One table of the exported results, whether or not it was written to the folder."""

    version: str  # a hash of the table's content
    code: str
    is_input: bool
    exported: bool
    inputs: list[str]
    libraries: dict[str, str]
    numbers: Numbers


class Manifest(BaseModel):
    fairvalue: str
    python: str
    machine: str
    snapshot: date
    simulated: bool
    use: str
    archived: dict[str, str | None]  # the ids of the release and of the files given beside it
    settings: dict[str, Any]
    assets: dict[str, Entry]
    files: list[str] = []
    sha256: dict[str, str] = {}  # by file; FairValue 0.2.0 wrote none
    edited: bool = Field(default=False, exclude=True)  # since it was written, as its seal shows

    def sealed(self) -> bytes:
        """Return its JSON, with a hash of the rest that shows any later edit."""
        fields = json.loads(self.model_dump_json())
        return json.dumps(fields | {"seal": digest(fields)}, indent=1, ensure_ascii=False).encode()


def read_manifest(path: Path) -> Manifest:
    """Return the manifest in a file, marked as `edited` if it no longer matches its own hash."""
    try:
        fields = json.loads(path.read_bytes())
        manifest = Manifest.model_validate(fields)
        _require_an_export(manifest)
    except ValueError:
        raise UserError(
            f"{path} is not a manifest that `fairvalue export` wrote, or it has been damaged."
        ) from None
    seal = fields.pop("seal", None)
    was_sealed = bool(seal or manifest.sha256) or REQUIREMENTS in manifest.files
    manifest.edited = was_sealed and seal != digest(fields)
    return manifest


def _require_an_export(manifest: Manifest) -> None:
    if not ("population" in manifest.assets and manifest.files and "release" in manifest.archived):
        raise ValueError("every export has a release, a population and files")
    paths = map(PureWindowsPath, manifest.files)  # which knows both kinds of slash
    if any(path.anchor or ".." in path.parts for path in paths):
        raise ValueError("an export's files are inside its folder")


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
