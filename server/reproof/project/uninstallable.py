"""Names that people declare, and that an index cannot serve as they mean."""

from __future__ import annotations

import sys

# A module's name, or a retired or conda name, and the package that was meant.
MISNAMED = {
    "sklearn": "scikit-learn",
    "cv2": "opencv-python",
    "opencv": "opencv-python",
    "skimage": "scikit-image",
    "pil": "pillow",
    "yaml": "pyyaml",
    "pytorch": "torch",
    "dateutil": "python-dateutil",
    "mpl-toolkits": "matplotlib",
    "matplotlib-pyplot": "matplotlib",
    "matplotlib-base": "matplotlib",
    "osgeo": "gdal",
    "mysqldb": "mysqlclient",
    "openssl": "pyopenssl",
    "git": "gitpython",
    "win32api": "pywin32",
    "absl": "absl-py",
}
MISNAMED_FOR_CONDA = {"sklearn": "scikit-learn", "cv2": "opencv", "skimage": "scikit-image"}

# What a freeze picks up from the system's or conda's own Python.
SYSTEM_ONLY = frozenset(
    {"apturl", "command-not-found", "cupshelpers", "language-selector", "ubuntu-advantage-tools", "ubuntu-pro-client"}
    | {"ubuntu-drivers-common", "unattended-upgrades", "usb-creator", "xkit", "anaconda-navigator", "navigator-updater"}
)

WINDOWS_ONLY = frozenset(
    {"pywin32", "pypiwin32", "pywinpty", "windows-curses", "winsdk", "winrt", "winrt-runtime", "wmi"}
    | {"tensorflow-intel", "triton-windows", "twisted-iocpsupport", "pyaudiowpatch", "onnxruntime-directml"}
)
WINDOWS_ONLY_FOR_CONDA = frozenset({"pywin32", "pywinpty", "winpty", "vc", "vs2015-runtime", "vc14-runtime", "ucrt"})

# Standard modules that have a backport of the same name, and the Python that brought each.
BACKPORTS = {
    "argparse": "2.7",
    "importlib": "2.7",
    "configparser": "3.0",
    "faulthandler": "3.3",
    "ipaddress": "3.3",
    "asyncio": "3.4",
    "pathlib": "3.4",
    "statistics": "3.4",
    "typing": "3.5",
    "contextvars": "3.7",
    "dataclasses": "3.7",
    "uuid": "2.5",
}
_ARRIVALS = BACKPORTS | {"enum": "3.4", "secrets": "3.6", "graphlib": "3.9", "zoneinfo": "3.9", "tomllib": "3.11"}
_REMOVED = frozenset({"distutils", "imp", "cgi", "asyncore", "asynchat", "telnetlib", "imghdr", "audioop", "smtpd"})
# An unrelated package has the name, or the module is too new to count.
_ALSO_PACKAGES = frozenset(
    {"chunk", "resource", "readline", "compression", "profiling", "annotationlib", "nis", "this"}
)


def standard_since(name: str) -> str | None:
    """The first Python that has a standard module of this name."""
    module = name.replace("-", "_")
    if (module in sys.stdlib_module_names or module in _REMOVED) and module not in _ALSO_PACKAGES:
        return _ARRIVALS.get(module, "3.0")
    return None
