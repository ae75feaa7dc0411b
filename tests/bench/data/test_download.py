"""Downloads and readers, against servers on loopback."""

import hashlib
import socket

import numpy as np
import pytest

from boostbench.data import catalogue, download, loading, transfer
from boostbench.data.catalogue import Remote
from boostbench.data.facts import describe
from boostbench.errors import UserError
from boostbench.files import write_atomically

ROWS = b"1,2,a\n3,4,b\n5,6,a\n7,8,b\n"
REMOTE = Remote(path="toy/rows.csv", url="http://127.0.0.1:1/rows.csv")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOSTBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(transfer, "PAUSE_SECONDS", 0)
    loading._load.cache_clear()
    return tmp_path / "cache" / "downloads"


@pytest.fixture
def mirror(make_mirror, serve, monkeypatch):
    server = serve(folder := make_mirror({REMOTE.path: ROWS}))
    server.folder = folder
    monkeypatch.setenv("BOOSTBENCH_MIRROR", server.url)
    return server


def files_in(cache):
    return [path.name for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_file_is_fetched_once_and_again_if_cut_in_half(mirror):
    path, _ = download.fetch(REMOTE)
    download.fetch(REMOTE)
    assert mirror.asked.count("/toy/rows.csv") == 1
    path.write_bytes(ROWS[:12])
    assert download.fetch(REMOTE)[0].read_bytes() == ROWS


@pytest.mark.parametrize("faults", [[503, 503], ["hang up"]])
def test_passing_faults_are_retried(mirror, faults):
    mirror.faults["/toy/rows.csv"] = faults
    assert download.fetch(REMOTE)[0].read_bytes() == ROWS
    assert not faults


@pytest.mark.parametrize("fault", [503, "hang up", "silence"])
def test_retries_are_bounded_and_leave_no_file(mirror, fault, cache, monkeypatch):
    monkeypatch.setattr(transfer, "READ_SECONDS", 0.2)
    monkeypatch.delenv("BOOSTBENCH_MIRROR")
    mirror.faults["/toy/rows.csv"] = [fault] * 10
    with pytest.raises(UserError, match="set BOOSTBENCH_MIRROR"):
        download.fetch(Remote(path=REMOTE.path, url=f"{mirror.url}/toy/rows.csv"))
    assert mirror.asked == ["/toy/rows.csv"] * 3
    assert not files_in(cache)


@pytest.fixture
def large(serve, tmp_path, monkeypatch):
    """A host with one file of 4 MiB, and no checksum for it."""
    monkeypatch.setattr(transfer, "READ_SECONDS", 0.3)
    (tmp_path / "large").write_bytes(np.random.default_rng(0).bytes(4 << 20))
    server = serve(tmp_path)
    server.file, server.remote = tmp_path / "large", Remote(path="a", url=f"{server.url}/large")
    return server


def test_a_download_goes_on_from_each_stall(large, cache):
    large.faults["/large"] = ["stall"] * 4
    assert download.fetch(large.remote)[0].read_bytes() == large.file.read_bytes()
    assert [start >> 18 for start in large.starts] == [0, 8, 12, 14, 15]
    assert sorted(files_in(cache)) == ["a", "a.sha256"]


@pytest.mark.parametrize("changed", [False, True])
def test_the_next_run_goes_on_too_unless_the_file_has_changed(large, changed):
    large.faults["/large"] = ["stall", 503, 503, 503]
    with pytest.raises(UserError, match="503"):
        download.fetch(large.remote)
    if changed:
        large.file.write_bytes(large.file.read_bytes()[::-1])
    assert download.fetch(large.remote)[0].read_bytes() == large.file.read_bytes()
    assert large.starts == [0, 0 if changed else 2 << 20]


def test_with_no_network_the_message_says_how_to_use_a_mirror():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        remote = Remote(path="a/b", url=f"http://127.0.0.1:{closed.getsockname()[1]}/b")
        with pytest.raises(UserError, match="BOOSTBENCH_MIRROR to a folder or URL that holds a/b"):
            download.fetch(remote)


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_mirrors_files_are_checked_against_its_sums(mirror, as_folder, cache, monkeypatch):
    if as_folder:
        monkeypatch.setenv("BOOSTBENCH_MIRROR", str(mirror.folder))
    (mirror.folder / REMOTE.path).write_bytes(b"other")
    with pytest.raises(UserError, match="SHA256 hash"):
        download.fetch(REMOTE)
    with pytest.raises(UserError, match="does not list"):
        download.fetch(REMOTE.model_copy(update={"path": "toy/unlisted"}))
    assert not files_in(cache)


def test_a_publishers_checksum_is_checked(mirror, monkeypatch):
    monkeypatch.delenv("BOOSTBENCH_MIRROR")
    url = f"{mirror.url}/toy/rows.csv"
    with pytest.raises(UserError, match="MD5 hash"):
        download.fetch(Remote(path="a", url=url, md5="0" * 32))
    good = Remote(path="a", url=url, md5=hashlib.md5(ROWS).hexdigest())
    assert download.fetch(good)[0].read_bytes() == ROWS


@pytest.fixture
def openml_server(make_mirror, serve, monkeypatch, tmp_path):
    import openml

    server = serve(folder := make_mirror({"rows.arff": ROWS}))
    fields = {"id": 7, "name": "toy", "version": 1, "description": "Toy", "format": "ARFF"}
    fields |= {"url": f"{server.url}/rows.arff", "md5_checksum": hashlib.md5(ROWS).hexdigest()}
    body = "".join(f"<oml:{name}>{value}</oml:{name}>" for name, value in fields.items())
    (folder / "data").mkdir()
    (folder / "data" / "7").write_text(
        f'<oml:data_set_description xmlns:oml="http://openml.org/openml">{body}'
        "</oml:data_set_description>"
    )
    monkeypatch.setattr(openml.config, "server", server.url)
    monkeypatch.setattr(openml.config, "_root_cache_directory", tmp_path / "openml")
    return server


def test_openml_says_where_its_files_are(openml_server):
    assert download.fetch(Remote(path="a", openml=7))[0].read_bytes() == ROWS
    assert openml_server.asked == ["/data/7", "/rows.arff"]


def test_a_silent_openml_is_given_up_on(openml_server, monkeypatch):
    monkeypatch.setattr(download, "OPENML_SECONDS", 0.2)
    monkeypatch.setattr("openml.config.set_retry_policy", lambda *_: None)
    monkeypatch.setattr("openml.config.connection_n_retries", 1)
    openml_server.faults["/data/7"] = ["silence"]
    with pytest.raises(UserError, match="no answer"):
        download.fetch(Remote(path="a", openml=7))


def test_data_of_the_wrong_shape_is_refused_and_not_cached(mirror, tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "datasets").mkdir()
    (tmp_path / "datasets" / "toy.yaml").write_text(
        "{about: Toy, credit: None, reader: table, shape: {train: 5, features: 2, classes: 2},"
        f" files: [{{path: {REMOTE.path}, url: '{REMOTE.url}'}}]}}"
    )
    with pytest.raises(UserError, match=r"train=5.*but it has train=4"):
        loading.load("toy")
    assert "rows.csv" not in files_in(cache)


@pytest.mark.parametrize(
    ("name", "label", "first_values", "repeats"),
    [
        ("dna", "3", [0, 1, 0], 82),
        ("letter", "T", [2, 8, 3], 453),
        ("madelon", "-1", [485, 477, 537], 0),
        ("mnist", "5", [0, 0, 0], 0),
        ("pendigits", "8", [47, 100, 27], 0),
        ("satimage", "3", [92, 115, 120], 0),
        ("segment", "BRICKFACE", [140, 125, 9], 212),
        ("splice", "1", [2, 1, 2], 107),
        ("vowel", "0", [-3.639, 0.418, -0.670], 0),
    ],
)
def test_real_data_through_a_mirror(
    name, label, first_values, repeats, real_mirror, serve, monkeypatch
):
    monkeypatch.setenv("BOOSTBENCH_MIRROR", serve(real_mirror).url)
    data = loading.load(name)
    facts = describe(catalogue.entry(name), data)
    assert facts.shape == catalogue.entry(name).shape
    assert data.classes[data.y[0]] == label
    np.testing.assert_allclose(data.X[0].ravel()[:3], first_values)
    repeated = [text.split()[0] for text in facts.warnings if "repeat" in text]
    assert repeated == [str(repeats)] * bool(repeats)

    # The parsed copy in the cache gives the same data, whole or damaged.
    (parsed,) = (download.cache_folder() / "parsed").iterdir()
    for _ in range(2):
        loading._load.cache_clear()
        assert loading.load(name).hash() == facts.hash
        write_atomically(parsed, parsed.read_bytes()[:5000])
