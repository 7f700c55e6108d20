"""The user's index, proxy and certificate settings, which the installer would not find in its own home folder."""

from __future__ import annotations

import configparser
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reproof.run.environment import passed

_NETWORK_VARIABLES = re.compile(
    r"(?i:(?:http|https|all|no)_proxy)|SSL_(?:CERT_FILE|CERT_DIR|CLIENT_CERT)|(?:REQUESTS|CURL)_CA_BUNDLE"
    r"|GIT_SSL_CAINFO|NETRC|CONDARC|(?:CONDA|MAMBA)_(?:CHANNEL\w*|SSL_VERIFY)"
    r"|UV_(?:INDEX\w*|DEFAULT_INDEX|EXTRA_INDEX_URL|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS|HTTP_\w+|CONFIG_FILE)"
    r"|POETRY_(?:HTTP_BASIC|REPOSITORIES|CERTIFICATES)_\w+"
)
_PIP_KEYS = ("index-url", "extra-index-url", "find-links", "trusted-host", "cert", "client-cert", "proxy")
_UV_NAMES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}
_UV_INDEXES = frozenset({"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_CONFIG_FILE"})


def installer_settings(*, network: bool, is_locked: bool) -> dict[str, str]:
    """Without the network, only folders of local packages.

    uv reads none of pip's settings, so they are translated for a user who has none for uv. They are not for a
    lockfile, which names its own sources and counts as outdated when they differ.
    """
    pip = _pip_settings()
    uv_links = os.environ.get("UV_FIND_LINKS", "").split(",")
    links = {"PIP_FIND_LINKS": pip.get("find-links", "").split()}
    links["UV_FIND_LINKS"] = uv_links + ([] if is_locked else [*filter(_exists, links["PIP_FIND_LINKS"])])
    settings = {}
    for name, separator in (("PIP_FIND_LINKS", " "), ("UV_FIND_LINKS", ",")):
        if usable := [_absolute(link) for link in links[name] if link and (network or not _is_remote(link))]:
            settings[name] = separator.join(usable)
    if network:
        given = passed(filter(_NETWORK_VARIABLES.fullmatch, os.environ))
        translated = {_UV_NAMES[key]: value for key, value in pip.items() if key in _UV_NAMES}
        if is_locked or _UV_INDEXES & given.keys() or _has_uv_index():
            translated = {name: value for name, value in translated.items() if name not in _UV_INDEXES}
        for_pip = {"PIP_" + key.upper().replace("-", "_"): value for key, value in pip.items()}
        settings = {**translated, **for_pip, **given, **settings}
    return settings


def user_config_files() -> dict[str, Path]:
    """The user's config for uv and conda, by its path in a home folder."""
    files = {".config/uv/uv.toml": _config_folder() / "uv" / "uv.toml"}
    files |= {name: Path(os.path.expanduser("~"), name) for name in (".condarc", ".mambarc")}
    return {name: path for name, path in files.items() if os.path.isfile(path)}


def _config_folder() -> Path:
    return Path(os.environ.get("APPDATA") or os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))


def _has_uv_index() -> bool:
    with suppress(OSError):
        return b"index" in (_config_folder() / "uv" / "uv.toml").read_bytes()
    return False


def _is_remote(link: str) -> bool:
    return "://" in link and not link.startswith("file:")


def _exists(link: str) -> bool:
    """pip skips a folder that is not there, where uv would stop."""
    return "://" in link or os.path.exists(link)


def _absolute(link: str) -> str:
    return link if "://" in link else os.path.abspath(link)


def _pip_settings() -> dict[str, str]:
    parser = configparser.RawConfigParser(strict=False)
    for path in _pip_files():
        with suppress(configparser.Error, UnicodeError):
            parser.read(path, encoding="utf-8")
    settings = {
        key.replace("_", "-"): value
        for section in ("global", "install")
        if parser.has_section(section)
        for key, value in parser.items(section)
    }
    settings |= {key: value for key in _PIP_KEYS if (value := os.environ.get("PIP_" + key.upper().replace("-", "_")))}
    return {key: " ".join(settings[key].split()) for key in _PIP_KEYS if settings.get(key)}


def _pip_files() -> Iterator[Path]:
    """In pip's order, in which a later file wins."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return
    name, home = "pip.ini" if os.name == "nt" else "pip.conf", Path(os.path.expanduser("~"))
    yield from (Path("/etc/xdg/pip", name), Path("/etc", name))
    if not (chosen and os.path.isfile(chosen)):
        yield from (folder / name for folder in (home / ".pip", home / "Library/Application Support/pip"))
        yield _config_folder() / "pip" / name
    if chosen:
        yield Path(chosen)
