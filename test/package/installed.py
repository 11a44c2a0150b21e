# REQUIRES: native
# UNSUPPORTED: sanitized
# RUN: %python %s %root %build
"""Installs, moves the installation, and uses it as an application and a user would."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

root, build = map(Path, sys.argv[1:])
scratch = tempfile.TemporaryDirectory()
work = Path(scratch.name)
prefix = work / "moved here"
cache = (build / "CMakeCache.txt").read_text()
compiler = re.search(r"^CMAKE_C_COMPILER:\w+=(.*)", cache, re.MULTILINE)[1]
bare = {"PATH": os.defpath, "HOME": str(work)}


def run(*command, env=None, stdin=b"", status=0):
    result = subprocess.run(command, cwd=work, env=env, input=stdin, capture_output=True)
    assert result.returncode == status, (command, result.stdout, result.stderr)
    return result.stdout if status == 0 else result.stderr


def without_checkout():
    """A prefix for commands that hides the checkout, where the system allows that."""
    script = 'mount -t tmpfs none "$0" && mount -t tmpfs none "$(mkdir -p "$1"; echo "$1")"'
    hide = ["unshare", "-rm", "sh", "-c", script + ' && shift && exec "$@"', root, build]
    if shutil.which("unshare") and subprocess.run([*hide, "true"]).returncode == 0:
        return hide
    print("the checkout cannot be hidden here; only the programs' links are checked")
    return []


def as_ppm(name):
    file = (work / name).read_bytes()
    start = 10 + int.from_bytes(file[8:10], "little")
    header = ast.literal_eval(file[10:start].decode())
    assert header["descr"] == "|u1", header
    _, height, width = header["shape"]
    planes = [file[start + c * height * width :][: height * width] for c in range(3)]
    pixels = bytes(value for pixel in zip(*planes, strict=True) for value in pixel)
    return f"P6\n{width} {height}\n255\n".encode() + pixels


run("cmake", "--install", build, "--prefix", work / "first", "--strip")
(work / "first").rename(prefix)
(shared,) = prefix.glob("lib*/**/libwaiops.so")
lib = shared.parent

# The libraries are small, and define the header's functions and nothing else.
print("libwaiops.so:", shared.stat().st_size, "bytes")
assert shared.stat().st_size < 1_500_000
header = (prefix / "include" / "waiops.h").read_text()
declared = set(re.findall(r"^WAIOPS_API [^(]*?(waiops_\w+)\(", header, re.MULTILINE))
for flag, library in ("--dynamic", shared), ("--extern-only", lib / "libwaiops.a"):
    listing = run("llvm-nm", flag, "--defined-only", library).decode()
    defined = set(re.findall(r"^\w+ [^AC] (\w+)", listing, re.MULTILINE))
    assert declared and defined == declared, defined ^ declared
needed = run("llvm-readelf", "--needed-libs", shared).decode()
assert set(re.findall(r"lib[\w+-]+(?=\.so)", needed)) <= {"libstdc++", "libm", "libgcc_s", "libc"}

# Nothing leads back to the checkout.
for path in prefix.rglob("*"):
    assert path.resolve().is_relative_to(prefix.resolve()), path
    text = ""
    if path.parent.name == "bin":
        text = run("ldd", path, env=bare).decode()
    elif path.suffix in (".cmake", ".pc"):
        text = path.read_text()
    assert not any(word in text for word in (f"{root}/", f"{build}/", "not found")), (path, text)

hidden = without_checkout()


def tool(name, *arguments):
    return run(*hidden, prefix / "bin" / name, *arguments, env=bare)


shutil.copytree(root / "examples" / "ink", work, dirs_exist_ok=True)
shutil.copytree(root / "examples" / "c", work / "c")
(work / "copy.json").write_text(
    '{"format": "waiops/1", "ops": [], "outputs": ["x"],'
    ' "inputs": [{"name": "x", "channels": 3, "lo": 0, "hi": 255}]}'
)
target = "aarch64" if os.uname().machine == "aarch64" else "x86-64"
tool("waiops-translate", "ink.json", "--emit-bundle", "--target", target, "-o", "ink.waib")
tool("waiops-translate", "ink.json", "--import-graph", "-o", "ink.mlir")
assert b"waiops.graph" in tool("waiops-opt", "ink.mlir")
tool("waiops", "run", "copy.json", "-i", "hills.png", "-o", "in.npy", "--device", "interp")
tool("waiops", "run", "ink.json", "-i", "hills.png", "-o", "out.npy", "--device", "interp")
tool("waiops-run", "run", "ink.waib", "-i", "hills.png", "-o", "run.npy", "--device", "cpu")
picture, expected = as_ppm("in.npy"), as_ppm("out.npy")
assert as_ppm("run.npy") == expected

# The example, by find_package and by pkg-config, shared and static.
assert len((work / "c" / "decode.c").read_text().splitlines()) <= 30
settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_COMPILER={compiler}"]
run("cmake", "-GNinja", "-S", "c", "-B", "c/build", *settings)
run("cmake", "--build", "c/build")
(work / "lib").symlink_to(lib)  # pkg-config's output is split at spaces
search = os.environ | {"PKG_CONFIG_PATH": str(work / "lib" / "pkgconfig")}
flags = run("pkg-config", "--cflags", "--libs", "waiops", env=search).decode().split()
strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
run(compiler, *strict, "c/decode.c", *flags, f"-Wl,-rpath,{lib}", "-o", "c/build/decode-pc")
for program in "decode", "decode-static", "decode-pc":
    command = [*hidden, work / "c" / "build" / program, "ink.waib"]
    assert run(*command, env=bare, stdin=picture) == expected, program
assert b"cut short" in run(*command, env=bare, stdin=picture[:-1], status=2)

run("cpack", "--config", build / "CPackConfig.cmake", "-B", "packages")
for component, has, lacks in (
    (
        "runtime",
        {"waiops.h", "libwaiops.so", "libwaiops.a", "waiops.pc", "waiops-run"},
        "waiops-opt",
    ),
    ("tools", {"waiops", "waiops-translate", "waiops-opt"}, "waiops.h"),
):
    (package,) = (work / "packages").glob(f"*-{component}.tar.gz")
    with tarfile.open(package) as archive:
        names = {Path(member.name).name for member in archive if not member.isdir()}
    assert {"LICENSE", "NOTICE"} <= names
    assert has <= names and lacks not in names, names
