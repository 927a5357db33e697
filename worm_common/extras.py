"""Libraries that only pip has. Each is imported where it is used, and the rest runs without."""

from importlib import import_module
from typing import Any

from worm_common.errors import InputError


def import_extra(module: str, purpose: str, package: str = "") -> Any:
    """Return the module, or say in one line what to install. `purpose` is as "Reading C3D".

    `package` is pip's name, where that is not the module's.
    """
    top = module.partition(".")[0]
    package = package or top
    try:
        return import_module(module)
    except ImportError as error:
        absent = (error.name or "").partition(".")[0] == top
        state = "is not installed" if absent else f"does not load ({error})"
        raise InputError(
            f"{purpose} needs {package}, which {state}. Install it: pip install {package}"
        ) from None
