# ruff: noqa: F821 (lit defines `config` and `lit_config`)
"""Tests are .mlir, .test and .py files with RUN lines; folders named Inputs hold what they read.

Features, for REQUIRES:
  shared      sample vectors and models are in ../shared, or in $WAIOPS_SHARED
  lavapipe    there is a software Vulkan device
  matrix      it, and spirv-val, are new enough for cooperative matrices
  validation  the Vulkan validation layers are on
  runs-T      this processor runs the CPU target T, such as runs-x86-64-avx2
  native      it runs some CPU target
  python      the Python package is built; %venv is the interpreter that it is for
  tosa-tools  `test.sh --full` has installed the TOSA project's verifier, which is %tosa-verify
  sanitized   the build has ASan and UBSan
  full        lit was given `--param tier=full`

Substitutions: %shared, %root (the checkout), %build, %corpus, %python; and %{share},
the vectors that the full tier gives each lavapipe target: a quarter, or `--param share=1/1`.
"""

import os
import platform
import sys
from pathlib import Path

import lit.formats

root = Path(config.source_root)
build = Path(config.build_root)
prefix = Path(config.vulkan_prefix)
shared = Path(os.environ.get("WAIOPS_SHARED", root.parent / "shared")).resolve()
tosa_verify = root / ".deps/tosa-tools/tosa_reference_model/libtosa_reference_verify_lib.so"

config.name = "waiops"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test", ".py"]
config.excludes = ["Inputs", "lit.cfg.py", "__pycache__"]
config.test_source_root = str(root / "test")
config.test_exec_root = str(build / "test")

search_path = [build / "bin", config.llvm_tools, prefix / "bin", os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(map(str, search_path))
config.environment["PYTHONPATH"] = f"{root / 'conformance'}{os.pathsep}{build / 'python'}"
config.environment["WAIOPS_SHARED"] = str(shared)
config.environment["XDG_CACHE_HOME"] = config.environment["WAIOPS_CACHE_DIR"]
if config.sanitized:
    config.environment["WAIOPS_SANITIZED"] = "1"

driver = config.environment.get("VK_DRIVER_FILES")
features = {
    "shared": (shared / "vectors").is_dir(),
    "lavapipe": driver is not None,
    "matrix": driver is not None and Path(driver).is_relative_to(prefix),
    "validation": "WAIOPS_VALIDATE" in config.environment,
    # A sanitised extension cannot be loaded into a plain interpreter.
    "python": bool(config.python) and not config.sanitized,
    "tosa-tools": tosa_verify.exists(),
    "sanitized": config.sanitized,
    "full": lit_config.params.get("tier") == "full",
}
flags = {platform.machine(), *Path("/proc/cpuinfo").read_text().split()}
cpu_targets = {
    "x86-64": {"x86_64"},
    "x86-64-avx2": {"x86_64", "avx2"},
    "x86-64-vnni": {"x86_64", "avx512_vnni", "avx512bw", "avx512dq", "avx512vl"},
    "aarch64": {"aarch64", "asimddp"},
}
runs = {f"runs-{target}": needed <= flags for target, needed in cpu_targets.items()}
features |= runs | {"native": any(runs.values())}
config.available_features.update(name for name, present in features.items() if present)

config.substitutions += [
    ("%{share}", lit_config.params.get("share", "1/4")),
    ("%shared", str(shared)),
    ("%root", str(root)),
    ("%build", str(build)),
    ("%tosa-verify", str(tosa_verify)),
    ("%corpus", str(root / "conformance" / "corpus")),
    ("%venv", config.python),
    ("%python", sys.executable),
]
