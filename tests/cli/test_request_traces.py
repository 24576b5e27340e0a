"""Traces and generated requests, as `page-cache` and `store` read them."""

import os
import struct
import subprocess
from pathlib import Path

import pytest
from shorthand import parameters

# With room for two, LRU hits the third and the last: 5 misses.
IDS = [7, 8, 7, 9, 8, 7, 7]


def oracle(requests):
    return b"".join(struct.pack("<IQIq", 0, key, size, -1) for key, size in requests)


def zstd(data):
    return subprocess.run(["zstd", "-1"], input=data, capture_output=True, check=True).stdout


def rows(template, header=""):
    return (header + "".join(template.format(key) for key in IDS)).encode()


def page_cache(alloclab, name, data, *settings):
    (alloclab.folder / name).write_bytes(data)
    return alloclab.result("page-cache", "--input", name, *parameters(settings))["cases"][0]


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (rows("{}\n"), []),
        (rows(" {} \r\n\r\n", "\ufeff").rstrip(), []),
        (rows("user:{}/é x\n"), []),
        (rows("{}\n", "ID\n"), []),
        (rows('"a,{}\n'), ["trace_format=lines"]),
        (rows("1,{}\n", "time,key\n") + b"time,key\n", []),
        (rows("1;{};\n", "My trace\n\nTime;Obj ID;\n"), []),
        (rows('"/a,{}"\t5\n', "url\tid\n"), ["id_column=URL"]),
        (rows("{},512\n", "lbn,size\n"), ["size_column=none"]),
        (rows("{},x,1\n", "id,size,pages\n"), ["size_column=pages"]),
        (oracle((key << 40, 1) for key in IDS), []),
    ],
)
def test_every_form_of_a_trace_gives_the_same_misses(alloclab, data, settings):
    case = page_cache(alloclab, "trace", data, "capacity=2", *settings)
    assert case["samples"]["misses"] == [5]
    assert case["facts"]["requests"] == len(IDS)


def test_compressed_traces_may_be_long_and_have_several_frames(alloclab):
    keys = [index * index % 5003 for index in range(40000)]
    for data in oracle((key, 1) for key in keys), "".join(f"k{key}\n" for key in keys).encode():
        packed = zstd(data[:1001]) + zstd(data[1001:])
        case = page_cache(alloclab, "trace.zst", packed, "capacity=5003")
        assert case["facts"]["requests"] == len(keys)
        assert case["samples"]["misses"] == [len(set(keys))]


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (b"", [], "has no requests"),
        (b"id,size\n", [], "has no requests"),
        (b"1\n2\n\n3,4\n5\n", [], "line 4: it has several fields"),
        (b"1 5 512\n", [], "line 1: it has several fields"),
        (b"My trace\n1\n2\n", [], 'line 1: "My trace" is the only id'),
        (b"1,512\n2,512\n", [], "-p id_column=NAME"),
        (b"id,key\n1,2\n", [], 'both "id" and "key"'),
        (b"a,b\n1,2\n", ["id_column=c"], 'no column "c" among ["a", "b"]'),
        (b"id,b\n1,2\n", ["size_column=c"], 'no column "c"'),
        (b"id,size\n1,1\n2,-5\n", [], 'line 3: the size "-5"'),
        (b"size,id\n1,1\n2\n", [], 'line 3: it has no value for "id"'),
        (b"time,id\n1,1\nTotal,1\n", [], "line 3: the last row looks like a row of totals"),
        (b"id,size\n1,1,5\n", [], "line 2: it has 3 fields"),
        (oracle([(1, 1)] * 3)[:-1], [], "record 3 at byte 48: it is cut short"),
        (b"\0" + b"x" * 47, [], "not oracleGeneral"),
        ("1\n2\n".encode("utf-16"), [], "UTF-16"),
        (b"\x1f\x8b\x08\0", [], "gzip"),
        (b"\x28\xb5\x2f\xfd\x04", [], "zstd data is cut short at byte 5"),
        (oracle([(1, 512)]), ["capacity=128"], "capacity counts bytes"),
    ],
)
def test_a_bad_trace_is_refused_with_its_position(alloclab, data, settings, message):
    (alloclab.folder / "trace").write_bytes(data)
    done = alloclab("run", "page-cache", "--input", "trace", *parameters(settings), status=2)
    assert message in done.stderr


def test_a_stray_word_among_numbers_is_pointed_out(alloclab):
    case = page_cache(alloclab, "trace", b"1\noops\n2\n")
    assert any('line 2: "oops"' in note for note in case["notes"])


def test_the_heading_gives_the_traces_facts_in_words(alloclab):
    page_cache(alloclab, "trace", oracle([(1, 600), (1, 600)]), "capacity=1KiB")
    heading = alloclab("show", "result.json").stdout.partition("\n")[0]
    assert "(smallest size: 600, 2 requests, distinct ids: 1, 600 distinct bytes," in heading


def test_an_object_larger_than_the_cache_evicts_nothing(alloclab):
    data = oracle([(1, 600), (2, 5000), (1, 600), (2, 5000)])
    assert page_cache(alloclab, "trace", data, "capacity=1KiB")["samples"]["misses"] == [3]


def test_the_store_takes_its_value_sizes_from_the_trace(alloclab):
    (alloclab.folder / "trace").write_bytes(oracle((key, 100_000) for key in IDS))
    settings = parameters(["policy=exact-lru", "maxmemory=250k"])
    case = alloclab.cases("store", "--input", "trace", "-a", "glibc", *settings)["glibc"]
    assert (case["samples"]["misses"], case["samples"]["resident_keys"]) == ([5], [2])


def test_each_pattern_has_its_own_shape(alloclab):
    patterns = "pattern=zipf,uniform,scan,loop,moving"
    settings = parameters([patterns, "keys=1000", "requests=20000", "phase=500", "capacity=100"])
    cases = alloclab.result("page-cache", *settings)["cases"]
    hits = {case["params"]["pattern"]: case["samples"]["hit_ratio"][0] for case in cases}
    assert hits["loop"] == 0
    assert hits["uniform"] == pytest.approx(0.1, abs=0.01)
    assert 0.25 < hits["scan"] < 0.85 * hits["zipf"]
    assert 0.25 < hits["moving"] < hits["zipf"] - 0.01


@pytest.fixture
def traces():
    if not os.environ.get("ALLOCLAB_TRACES"):
        pytest.skip("ALLOCLAB_TRACES names no folder with libCacheSim's CloudPhysics traces")
    return Path(os.environ["ALLOCLAB_TRACES"]).resolve()


def misses_by_policy(alloclab, trace, policies, capacities):
    settings = parameters(["policy=" + ",".join(policies), "capacity=" + capacities])
    misses = {}
    for case in alloclab.result("page-cache", "--input", trace, *settings)["cases"]:
        misses.setdefault(case["params"]["policy"], []).extend(case["samples"]["misses"])
    return misses


def test_cloudphysics_misses_in_frames(alloclab, traces):
    # LRU's are the values in libCacheSim's tests; the others are from an independent model.
    expected = {
        "lru": [99411, 96397, 95370, 94816],
        "clock": [99068, 96095, 95301, 94728],
        "sieve": [97995, 94924, 94367, 93958],
        "turso": [99368, 96973, 96312, 95822],
    }
    trace = traces / "cloudPhysicsIO.txt"
    assert misses_by_policy(alloclab, trace, expected, "128,256,512,1024") == expected


def test_cloudphysics_misses_in_bytes(alloclab, traces):
    # The values in libCacheSim's tests.
    expected = {
        "lru": [93374, 89783, 81722, 71704],
        "clock": [93313, 89775, 81328, 64456],
        "sieve": [91699, 86720, 76707, 64376],
    }
    trace = traces / "cloudPhysicsIO.oracleGeneral.bin"
    assert misses_by_policy(alloclab, trace, expected, "128MiB,256MiB,512MiB,1GiB") == expected


def test_cloudphysics_csv_agrees_with_its_list_of_ids(alloclab, traces):
    table = (traces / "cloudPhysicsIO-first-2000.csv").read_bytes()
    ids = (traces / "cloudPhysicsIO.txt").read_bytes().splitlines()[: len(table.splitlines()) - 1]
    from_table = page_cache(alloclab, "a.csv", table, "capacity=128", "size_column=none")
    from_ids = page_cache(alloclab, "a.txt", b"\n".join(ids), "capacity=128")
    assert from_table["checksum"] == from_ids["checksum"]


SIZED = [request for key in IDS for request in [(key, 1), (key, 0), (100 + key, 0)]]


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (oracle(SIZED), []),
        (oracle(SIZED), ["size_column=none"]),
        ("".join(f"{key},{size}\n" for key, size in [("id", "size"), *SIZED]).encode(), []),
    ],
)
def test_requests_of_size_0_are_skipped_as_libcachesim_skips_them(alloclab, data, settings):
    case = page_cache(alloclab, "trace", data, "capacity=2", *settings)
    assert case["samples"]["hit_ratio"] == [pytest.approx(2 / 7)]
    assert "requests of size 0 skipped: 14" in case["notes"]
