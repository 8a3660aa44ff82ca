"""Reading `.npz` files, whole and checked or mapped in place. Pickles are never loaded."""

import struct
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

# A zip member's own header ends with the lengths of the two fields that come before its data.
_MEMBER_HEADER = struct.Struct("<26xHH")


def names_in(archive: ZipFile) -> list[str]:
    return [name.removesuffix(".npy") for name in archive.namelist()]


def read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as member:
        array = npy.read_array(member, allow_pickle=False)
        # The checksum is tested at the member's end, and a damaged header can stop NumPy short of it.
        if member.read(1):
            raise BadZipFile(f"{name} is longer than its header says.")
    return array


def map_array(path: Path, name: str) -> np.ndarray:
    """An uncompressed array that stays on disk, unchecked."""
    with path.open("rb") as file, ZipFile(file) as archive:
        file.seek(archive.getinfo(f"{name}.npy").header_offset)
        file.seek(sum(_MEMBER_HEADER.unpack(file.read(_MEMBER_HEADER.size))), 1)
        npy.read_magic(file)
        shape, by_column, dtype = npy.read_array_header_1_0(file)
        if dtype.hasobject:
            raise BadZipFile(f"{name} holds objects.")
        return np.memmap(path, dtype, "r", file.tell(), shape, "F" if by_column else "C")
