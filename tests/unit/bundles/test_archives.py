import gzip
import io
import lzma
import tarfile
import zipfile
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlwatch.bundles.files import decompression, walk
from ctrlwatch.bundles.logs import saved_log, spool
from tests.unit.bundles import saved
from tests.unit.bundles.saved import only, refusal, report, skipped, tarred, zipped

GATHER = saved.troubled_cluster()
LOG = saved.pod_log(*saved.denials())
PACKED = {
    "tar": tarred(GATHER),
    "tar with no top folder": tarred(GATHER, top="./"),
    "tar in reverse order": tarred(dict(reversed(GATHER.items()))),
    "tar.gz": gzip.compress(tarred(GATHER)),
    "tar.xz": lzma.compress(tarred(GATHER)),
    "tar.zst": import_module(decompression.ZSTD_MODULE).compress(tarred(GATHER)),
    "zip": zipped(GATHER),
    "zip from Windows": zipped({name.replace("/", "\\"): text for name, text in GATHER.items()}),
    "tar.gz in a zip": zipped({"gather.tgz": gzip.compress(tarred(GATHER))}),
}


def essence(result):
    return {
        (each["id"], each["state"], each["message"], each["count"]) for each in result["findings"]
    }


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    return essence(report(saved.write_folder(tmp_path_factory.mktemp("gather"), GATHER)))


@pytest.fixture
def archive(tmp_path):
    def write(content):
        (tmp_path / "attachment").write_bytes(content)
        return tmp_path / "attachment"

    return write


@pytest.mark.parametrize("way", PACKED)
def test_an_archive_reads_like_its_folder(archive, unpacked, way):
    assert essence(report(archive(PACKED[way]))) == unpacked


def test_a_tar_may_come_down_a_pipe(unpacked):
    assert essence(report("-", stdin=PACKED["tar.gz"])) == unpacked


def test_signals_that_outgrow_memory_give_the_same_result(archive, unpacked, monkeypatch):
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 1)
    monkeypatch.setattr(saved_log, "_BLOCK_CHARACTERS", 500)
    assert essence(report(archive(PACKED["tar"]))) == unpacked


def test_evidence_names_the_archive_and_the_member(archive):
    path = archive(tarred({"op.log": "\n" + LOG}))
    first = only(report(path), "LeaseDenied")["evidence"][0]
    assert (first["source"], first["line"]) == (f"{path}:gather/op.log", 2)


@pytest.mark.parametrize("way", ["tar", "tar.gz", "tar.xz", "tar.zst", "zip"])
@pytest.mark.parametrize("share", [0.3, 0.5, 0.8])
def test_a_cut_off_archive_is_refused(archive, way, share):
    content = PACKED[way]
    assert "attachment: cut off" in refusal(archive(content[: int(len(content) * share)]))


def test_a_tar_that_is_cut_between_two_members_is_refused(archive):
    assert "cut off" in refusal(archive(tarred({"a.log": "one\n", "b.log": LOG})[:1024]))


def test_a_cut_off_archive_in_a_folder_is_not_half_read(archive):
    assert "attachment: cut off" in refusal(archive(PACKED["tar"][:9000]).parent)


def test_a_wrong_checksum_is_noticed(archive):
    content = PACKED["tar.gz"]
    assert "damaged" in refusal(archive(content[:-8] + bytes(4) + content[-4:]))


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda text: gzip.compress(gzip.compress(text)),
        lambda text: gzip.compress(tarred({"unused.html": text})),
        lambda text: tarred({"a.log.gz": gzip.compress(text)}),
        lambda text: zipped({"a.log": text}),
    ],
)
def test_a_bomb_is_refused(archive, monkeypatch, pack):
    monkeypatch.setattr(decompression, "FREE_EXPANSION_BYTES", 1 << 20)
    monkeypatch.setattr(decompression, "LARGEST_EXPANSION_RATIO", 50)
    assert "decompression bomb" in refusal(archive(pack(b"a" * (8 << 20))))


def test_an_ordinary_log_may_expand_past_the_free_allowance(archive, monkeypatch):
    monkeypatch.setattr(decompression, "FREE_EXPANSION_BYTES", 0)
    log = saved.pod_log(*saved.denials(0, 20_000))
    assert only(report(archive(gzip.compress(log.encode()))), "LeaseDenied")["count"] == 4001


def test_endless_packing_is_refused(archive):
    content = LOG.encode()
    for _ in range(20):
        content = gzip.compress(content)
    assert "packed more than" in refusal(archive(content))


def test_too_many_files_are_refused(archive, monkeypatch):
    monkeypatch.setattr(walk, "MOST_FILES", 5)
    assert "over 5 files" in refusal(archive(PACKED["tar"]))


def test_a_header_that_claims_a_huge_name_is_refused(archive):
    header = tarfile.TarInfo("././@LongLink")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2 << 20
    content = header.tobuf(tarfile.GNU_FORMAT) + b"a" * header.size + tarred({"a.log": LOG})
    assert "damaged" in refusal(archive(content))


def test_links_and_climbing_names_touch_nothing_on_disk(tmp_path, archive):
    (tmp_path / "private.log").write_text(LOG)
    link = tarfile.TarInfo("link.log")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.log")
    result = report(archive(link.tobuf() + tarred({"climber.log": "hello\n"}, f"{tmp_path}/x/../")))
    assert (result["findings"], result["stats"]["sources"]) == ([], 1)
    assert not (tmp_path / "climber.log").exists()


def test_a_hard_link_is_counted_unless_it_is_a_pods_empty_log(archive):
    logs = "namespaces/shop/pods/till-0/manager/manager/logs"
    links = b""
    for name, target in (("b.log", "a.log"), (f"{logs}/previous.log", "none.log")):
        link = tarfile.TarInfo(name)
        link.type, link.linkname = tarfile.LNKTYPE, target
        links += link.tobuf()
    content = tarred({"none.log": "", "a.log": "hello\n"}, top="")[:1536] + links + bytes(1024)
    assert skipped(report(archive(content))) == {"empty": 1, "a hard link; unpack the archive": 1}


def test_members_that_cannot_be_streamed_are_counted(archive):
    content = io.BytesIO(zipped({"a.log": LOG, "inner.zip": zipped({"b.log": LOG})}))
    with zipfile.ZipFile(content, "a") as zip_file:
        zip_file.writestr("c.log", LOG, zipfile.ZIP_BZIP2)
    result = report(archive(content.getvalue()))
    assert skipped(result) == {"zipped with a method other than deflate": 1}
    assert result["stats"]["sources"] == 2


@settings(max_examples=120)
@given(st.sampled_from(["tar", "tar.gz", "zip"]), st.data())
def test_damage_anywhere_gives_a_report_or_one_line(tmp_path_factory, way, data):
    content = bytearray(PACKED[way])
    for _ in range(data.draw(st.integers(1, 6))):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    result = saved.analyze(path)
    assert len(result.stderr.splitlines()) == (result.exit_code == 2)


def test_a_member_with_an_endless_path_is_skipped(archive):
    result = report(archive(tarred({"a.log": LOG, "logs/" * 100_000 + "b.log": LOG})))
    assert skipped(result) == {"a path of over 1,024 characters": 1}
