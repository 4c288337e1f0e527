"""Reads and writes fixtures: exact arrays in a zip file, with the rest as JSON beside them."""

import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np

from .cases import Case

FIXTURES = Path(__file__).with_name("fixtures")
GENERATIONS = ("4.5", "4.6")  # Up to 4.5, and from 4.6, on x86-64.
FUSED = ("4.5-arm-linux", "4.6-arm-linux", "4.5-apple-silicon")  # The last is from a stand-in.


def folder(generation):
    return FIXTURES / f"r-{generation}"


def manifest(generation):
    return json.loads((folder(generation) / "manifest.json").read_text())


def build(generation):
    """Return the arguments by which fppr follows the R that made these fixtures."""
    platform = generation.partition("-")[2] or "x86-64"
    return {"r_version": manifest(generation)["version"], "r_platform": platform}


def write_cases(path, cases):
    """Write the cases. Equal arrays are stored once, and equal cases give equal bytes."""
    blobs = {}

    def encode(array):
        content = np.ascontiguousarray(array, "<f8").tobytes()
        name = hashlib.sha256(content).hexdigest()[:10]
        blobs[name] = content
        return {"float64": name, "shape": array.shape}

    index = json.dumps(list(cases), default=encode)
    offsets = dict(zip(blobs, np.cumsum([0, *map(len, blobs.values())]).tolist(), strict=False))
    members = {"cases.json": index, "offsets.json": json.dumps(offsets)}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"arrays.bin": b"".join(blobs.values())}).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_cases(generation, name):
    return read_path(folder(generation) / f"{name}.zip")


def read_path(path):
    with zipfile.ZipFile(path) as archive:
        content, offsets = archive.read("arrays.bin"), json.loads(archive.read("offsets.json"))

        def decode(item):
            if "float64" not in item:
                return item
            size = int(np.prod(item["shape"]))
            return np.frombuffer(content, "<f8", size, offsets[item["float64"]]).reshape(
                item["shape"]
            )

        return [Case(*case) for case in json.loads(archive.read("cases.json"), object_hook=decode)]
