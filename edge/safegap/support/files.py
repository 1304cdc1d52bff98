"""Reading users' files, gzipped or not, and writing them whole or not at all."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase, StringIO, TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import IO, TextIO, cast

from safegap.errors import ConfigError, DriveError

LONGEST_LINE = 65_536
BLOCK_CHARACTERS = 8192
MARK_WITHIN_BYTES = 4096
GZIP_LEVEL = 4


def plain_name(path: Path) -> Path:
    """The name in lower case and without `.gz`, for telling formats apart."""
    return Path(path.name.lower().removesuffix(".gz"))


@contextmanager
def open_bytes(path: Path) -> Iterator[BufferedIOBase]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DriveError(f"{path}: damaged gzip data: {error}") from error


def read_blocks(path: Path) -> Iterator[tuple[int, str]]:
    """Some lines at a time, with the number of the first. Only the last can lack a newline."""
    with open_bytes(path) as file:
        text = TextIOWrapper(cast(IO[bytes], file), encoding="utf-8-sig", errors="replace")
        number = 1
        while block := text.read(BLOCK_CHARACTERS):
            block += text.readline(LONGEST_LINE)
            # What was read first is shorter than the limit, so only the last line can be too long.
            last_at = block.rfind("\n", 0, -1) + 1
            last_number = number + block.count("\n", 0, last_at)
            if len(block) - last_at >= LONGEST_LINE:
                raise DriveError(
                    f"{path}, line {last_number}: longer than {LONGEST_LINE} characters"
                )
            yield number, block
            number = last_number + 1


def lines_of(blocks: Iterable[tuple[int, str]]) -> Iterator[str]:
    return chain.from_iterable(StringIO(block) for _, block in blocks)


def read_lines(path: Path) -> Iterator[str]:
    """Each line with its newline, which only the last can lack."""
    return lines_of(read_blocks(path))


def check_replaceable(
    path: Path, mark: bytes, force: bool = False, inputs: Iterable[Path | None] = ()
) -> None:
    """Raises unless `path` is free, or is our own earlier output, which has `mark` near its start.

    `force` allows any other file or link, but never one of the command's own `inputs`.
    """
    if not os.path.lexists(path):
        return
    if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise ConfigError(f"{path}: this command reads that file, so it will not replace it")
    if not (path.is_symlink() or path.is_file()):
        raise ConfigError(f"{path}: not a file, so it cannot be replaced")
    if not force and (path.is_symlink() or not _starts_with_mark(path, mark)):
        what = "a link" if path.is_symlink() else "not an earlier output of this command"
        raise ConfigError(
            f"{path}: it is {what}; choose another name, or add --force to replace it"
        )


def _starts_with_mark(path: Path, mark: bytes) -> bool:
    with suppress(DriveError), open_bytes(path) as file:
        start = file.read(MARK_WITHIN_BYTES)
        return mark in start or not start
    return False


@contextmanager
def drafting(
    path: Path, mark: bytes, force: bool = False, inputs: Sequence[Path | None] = ()
) -> Iterator[Path]:
    """An empty file to write, which takes the place of `path` only once it is complete.

    Whoever may not read the file that it replaces, or one of the `inputs`, may not read it: a
    recording tells where someone drove.
    """
    check_replaceable(path, mark, force, inputs)
    mode = 0o666
    for each in (path, *inputs):
        if each and each.exists():
            mode &= each.stat().st_mode | 0o600
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())  # Otherwise a power cut could leave neither file.
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(
    path: Path, mark: bytes, force: bool = False, inputs: Sequence[Path | None] = ()
) -> Iterator[TextIO]:
    """`drafting` for a text file, which is compressed if its name ends in `.gz`."""
    with drafting(path, mark, force, inputs) as draft, ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(draft.open("wb"))
        if path.suffix.lower() == ".gz":
            # Named here, or gzip would store the draft's name.
            stream = cast(IO[bytes], gzip.GzipFile(path.name, "wb", GZIP_LEVEL, stream))
        yield stack.enter_context(TextIOWrapper(stream, encoding="utf-8", newline=""))
