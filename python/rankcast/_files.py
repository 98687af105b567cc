"""Writes a file so that a failure leaves the old one whole."""

import os
from pathlib import Path

from rankcast._error import Error


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    try:
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe cannot be replaced
            Path(path).write_text(text, encoding="utf-8")
        else:
            _replace(Path(path).resolve(), text)
    except OSError as error:
        raise Error(f"{os.fspath(path)}: cannot write this file: {error.strerror}") from None


def _replace(target: Path, text: str) -> None:
    temporary = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        temporary.write_text(text, encoding="utf-8")
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
