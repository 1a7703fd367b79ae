"""Running and linking the example programs."""

import json
import os
import re
import shlex
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from capi import BUILD

IDX_CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}


def run(name, *arguments, status=0):
    """The program's output, or its errors if it is expected to fail."""
    done = subprocess.run([BUILD / "examples" / name, *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def idx_bytes(array):
    code = array.dtype.str[1:]
    header = struct.pack(f">HBB{array.ndim}I", 0, IDX_CODES[code], array.ndim, *array.shape)
    return header + array.astype(">" + code).tobytes()


def functions(path):
    return set(re.findall(r" [Tt] (rush_\w+)", subprocess.check_output(["nm", path], text=True)))


def mnist_infer_without_cuda(folder):
    """As -DRUSHLIGHT_CUDA=OFF builds it, but compiling only the files which that changes."""
    linked, objects, commands = functions(BUILD / "examples/mnist_infer"), [], []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        command = shlex.split(entry["command"])
        output = command.index("-o") + 1
        built = Path(entry["directory"], command[output])
        if "mnist_infer.dir" in built.parts:
            objects.append(built)
        elif (
            "rushlight_objects.dir" in built.parts
            and re.search("RUSH_ON_DEVICE|RUSH_NO_CUDA", Path(entry["file"]).read_text())
            and functions(built) & linked
        ):
            command[output] = folder / f"{len(commands)}.o"
            objects.append(command[output])
            commands.append([*command, "-DRUSH_NO_CUDA"])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(subprocess.check_call, commands))

    program = folder / "mnist_infer"
    libraries = [BUILD / "examples/libexample_common.a", BUILD / "librushlight.a", "-lm"]
    subprocess.check_call(
        [commands[0][0], *objects, *libraries, "-Wl,--gc-sections", "-o", program]
    )
    return program
