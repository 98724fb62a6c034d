"""Makes small libraries from PTX. ptxas is some twenty times as quick as nvcc."""

import functools
import struct
import tempfile
from pathlib import Path

from harness import installed, output_of

PTX_ENTRY, CUBIN_ENTRY = 1, 2
IS_SPECIFIC = 0x100000


def entry(kind, header, size, packed=0, plain=0, arch=80, flags=0):
    """The header of a fatbin's entry."""
    return struct.pack(
        "<HHIQIIIIQQQQ", kind, 0x101, header, size, packed, 64, 0, arch, 0, flags, 0, plain
    )


def fatbin(entries):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def ptx_of(kernels, target):
    """`kernels` has each name's static bytes, or "dynamic" for a kernel with a dynamic array."""
    text = f".version 8.7\n.target sm_{target}\n.address_size 64\n"
    if "dynamic" in kernels.values():
        text += ".extern .shared .align 16 .b8 dynamic[];\n"
    for name, size in kernels.items():
        array = "dynamic" if size == "dynamic" else "tile"
        declared = f".shared .align 16 .b8 tile[{size}];" if array == "tile" else ""
        body = f"{declared} .reg .b32 r; ld.volatile.shared.b32 r, [{array}];" if size else ""
        text += f".visible .entry {name}()\n{{\n{body} ret;\n}}\n"
    return text


@functools.cache
def assembled(ptx, arch):
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder) / "k.ptx", Path(folder) / "k.cubin"
        source.write_text(ptx)
        output_of(installed("ptxas"), f"-arch=sm_{arch}", source, "-o", cubin)
        return cubin.read_bytes()


def code(kernels, *archs):
    """A fatbin's entries, for "sm_80", for PTX such as "compute_80", or "compute_75:sm_90"."""
    entries = b""
    for arch in archs:
        targets = [part.split("_")[1] for part in arch.split(":")]
        ptx = ptx_of(kernels, targets[0])
        image = assembled(ptx, targets[-1]) if "sm_" in arch else ptx.encode() + b"\0"
        kind = CUBIN_ENTRY if "sm_" in arch else PTX_ENTRY
        flags = IS_SPECIFIC if arch.endswith("a") else 0
        entries += (
            entry(kind, 64, len(image), arch=int(targets[-1].strip("a")), flags=flags) + image
        )
    return entries


def write(path, *fatbins):
    """A library of these fatbins, each given by its entries."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(fatbin, fatbins)))
    return path


def mangled(name, *arguments):
    """Of `void a::b<arguments>()`. An argument is a number, or a type as it is mangled."""
    nested = "".join(f"{len(part)}{part}" for part in name.split("::"))
    listed = "".join(f"Li{a}E" if isinstance(a, int) else a for a in arguments)
    return f"_ZN{nested}I{listed}EEvv" if "::" in name else f"_Z{nested}I{listed}Evv"


def suppressing(machine, *lines):
    (machine.folder / "rules").write_text("\n".join(lines))
    return "--suppress=rules"
