import errno
import os
import stat

import pytest

from certify import InputError
from certify.export import files
from certify.kernel import limits


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "prüfung.json").write_text("old")
    return path


def test_write_replaces_the_file_and_keeps_its_mode(old):
    old.chmod(0o640)
    files.write(old, "né\n")
    assert old.read_bytes() == "né\n".encode()
    assert stat.S_IMODE(old.stat().st_mode) == 0o640
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize(
    "fault, seen", [(OSError(errno.ENOSPC, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_failed_write_leaves_the_older_file_and_nothing_else(old, monkeypatch, fault, seen):
    def fail(descriptor):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(seen):
        files.write(old, "new")
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_write_follows_a_link(old):
    (link := old.with_name("link.json")).symlink_to(old)
    files.write(link, "new")
    assert link.is_symlink() and old.read_text() == "new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    files.write(pipe, "new")
    assert os.read(reader, 10) == b"new" and pipe.is_fifo()
    os.close(reader)


@pytest.mark.parametrize("name, cause", [("missing/out.json", "No such file"), ("", "directory")])
def test_unwritable_path_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        files.require_writable(tmp_path / name)


def test_oversize_file_is_refused(tmp_path):
    with open(path := tmp_path / "big.json", "wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="past the limit"):
        files.read(path)


def test_a_series_ends_with_the_numbered_files_alone(tmp_path):
    series, contents = files.Series(str(tmp_path / "a.json")), [b"%d" % k for k in range(1, 12)]
    for count in range(1, 12):
        series.write(contents[:count], ())
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == {f"a-{int(c):02}.json": c for c in contents}


def test_numbered_files_sort():
    assert files.numbered("a.json", 1) == ["a.json"]
    assert files.numbered("a.json", 2) == ["a-1.json", "a-2.json"]
    assert files.numbered("a.json", 12) == sorted(set(files.numbered("a.json", 12)))
