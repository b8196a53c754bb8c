"""The Python package is tested in the environment that AD_PYTHON names, which has JAX and
PyTorch."""

import os
from pathlib import Path
from shlex import quote

build = Path(config.plugin).parent
python = Path(os.environ.get("AD_PYTHON", ""), "bin/python")
if python.is_absolute() and python.exists() and (build / "python/libad/_native.abi3.so").exists():
    config.available_features.add("package")

settings = {
    "PYTHONPATH": f"{build}/python:{config.test_source_root}/python/Inputs",
    "PYTHONDONTWRITEBYTECODE": "1",
    "LIBAD_CACHE": f"{config.test_exec_root}/python/models",
    "MPLCONFIGDIR": f"{config.test_exec_root}/python/matplotlib",
}
words = ["env", *(f"{name}={value}" for name, value in settings.items()), str(python)]
config.substitutions.append(("%package_python", " ".join(map(quote, words))))
