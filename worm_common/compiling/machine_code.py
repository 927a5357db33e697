"""Where compiled code is kept. A cache only saves time, so no state of it may stop a run."""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

from worm_common.compiling.cache import SOURCES, code_folder

_CHECKSUM_BYTES = 4


def cache_for(function: Callable[..., Any]) -> Any:
    """Return numba's cache for these sources, or none if nothing can be written."""
    folder = code_folder(function.__module__)
    if folder is None:
        return NullCache()
    config: Any = numba.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        cache: Any = FunctionCache(function)
    finally:
        config.CACHE_DIR = users_folder
    # The folder's name vouches for our own files, wherever and whenever they were installed.
    ours = Path(function.__code__.co_filename).is_relative_to(SOURCES)
    stamp = None if ours else cache._impl.locator.get_source_stamp()
    cache._cache_file = _CheckedFiles(str(folder), cache._impl.filename_base, stamp)
    return cache


class _CheckedFiles(IndexDataCacheFile):
    """Damaged files count as absent. Machine code has a checksum, since bad code would crash."""

    def save(self, key: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save(key, data)

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # a damaged pickle may raise anything
            return {}

    def _dump(self, obj: Any) -> bytes:
        data: bytes = super()._dump(obj)
        return data + _checksum(data)  # pickle ignores what follows its end

    def _load_data(self, name: str) -> Any:
        data = Path(self._data_path(name)).read_bytes()
        whole = data[-_CHECKSUM_BYTES:] == _checksum(data[:-_CHECKSUM_BYTES])
        return super()._load_data(name) if whole else None


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data, 1).to_bytes(_CHECKSUM_BYTES, "big")  # from 1: zeros must not pass
