"""Reading within the kernel's limit, and writing that is all or nothing."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import TypeAlias

from ..kernel import limits
from ..kernel.errors import InputError

Path: TypeAlias = str | os.PathLike[str]
_FORMATS = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg")


@contextmanager
def explained(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {action} {os.fspath(path)}: {error.strerror or error}") from None


def read(path: Path) -> bytes:
    with explained("read", path), open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        limits.at_most(size, limits.FILE_BYTES, "the size of the file in bytes")
        return file.read((size or limits.FILE_BYTES) + 1)  # a pipe has no size


def as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogatepass") if isinstance(content, str) else content


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft, open(draft, "wb") as file:
        file.write(as_bytes(content))


@contextmanager
def replacing(path: Path) -> Iterator[str]:
    """A path with the same suffix to write to. What is there takes the place of `path` only if the block succeeds."""
    with explained("write", path):
        if is_special(path):
            yield os.fspath(path)
            return
        final = os.path.realpath(path)
        with _draft(final) as draft:
            yield draft
            with open(draft, "rb+") as file:
                os.fsync(file.fileno())
            if os.path.exists(final):
                os.chmod(draft, os.stat(final).st_mode)
            os.replace(draft, final)


def require_writable(path: Path) -> None:
    """Fails now if writing would fail later for a reason that can be foreseen."""
    if os.path.isdir(path) or not os.path.basename(path):
        raise InputError(f"cannot write {os.fspath(path)}: it names a directory, so add a file name")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {os.fspath(path)}: it is read-only")
    if not is_special(path):
        with explained("write", path), _draft(os.path.realpath(path)):
            pass


def numbered(path: str, count: int) -> list[str]:
    """The path itself for one file; else out-1.json, out-2.json and so on, padded so that they sort."""
    stem, suffix = os.path.splitext(path)
    if count == 1 or is_special(path):
        return [path] * count
    return [f"{stem}-{k:0{len(str(count))}}{suffix}" for k in range(1, count + 1)]


class Series:
    """The numbered files of results whose number is not known yet. Their names change at the 2nd, 10th and 100th."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.written: dict[str, bytes] = {}
        self.replaced: dict[str, bytes] = {}  # older files, which come back if their name is given up

    def write(self, contents: Sequence[bytes | None], sources: Collection[str]) -> None:
        wanted = {path: data for path, data in zip(numbered(self.path, len(contents)), contents) if data}
        for path, data in wanted.items():
            if self.written.get(path) != data:
                require_no_source(path, sources)
                if path not in self.written and os.path.isfile(path):
                    with explained("read", path), open(path, "rb") as file:
                        self.replaced[path] = file.read()
                write(path, data)
                self.written[path] = data
        for path in self.written.keys() - wanted.keys():
            del self.written[path]
            if path in self.replaced:
                write(path, self.replaced.pop(path))
            else:
                with explained("remove", path), suppress(FileNotFoundError):
                    os.unlink(os.path.realpath(path))


def require_no_source(path: str, sources: Collection[str]) -> None:
    """Any Python file counts, because a script may import it later."""
    if os.path.isfile(path) and (
        os.path.realpath(path).endswith((".py", ".ipynb"))
        or any(os.path.exists(source) and os.path.samefile(path, source) for source in sources)
    ):
        raise InputError(f"cannot write {path}: it is a source, so choose another name")


def is_special(path: Path) -> bool:
    """A pipe or a device is written to, never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def _draft(final: str) -> Iterator[str]:
    draft = os.path.join(os.path.dirname(final), f".certify-{os.urandom(6).hex()}{os.path.splitext(final)[1]}")
    try:
        with open(draft, "x"):
            pass
        yield draft
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def require_format(path: Path) -> None:
    if os.path.splitext(path)[1].lower() not in _FORMATS:
        raise InputError(f"cannot tell the format of {os.fspath(path)}: end its name in one of {', '.join(_FORMATS)}")
    if find_spec("matplotlib") is None:
        raise InputError("plots need matplotlib: install pep-certify[plot]")
