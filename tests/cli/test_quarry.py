"""Quarry as programs meet it: preloaded or linked in, under several kinds of kernel."""

import os
import re
import subprocess
import sys
from signal import SIGABRT
from xml.etree import ElementTree

import pytest

KIB = 1024
KERNELS = ["usual", "no-huge-pages", "no-prefault", "large-pages"]
needs_huge_pages = pytest.mark.skipif(
    os.sysconf("SC_PAGESIZE") != 4 * KIB
    or not os.path.isdir("/sys/kernel/mm/transparent_hugepage"),
    reason="Quarry uses no huge pages on this kernel",
)


@pytest.fixture(scope="module")
def programs(build):
    return build / "tests" / "quarry"


@pytest.fixture(scope="module")
def run(build):
    def run(*command, library="quarry", ahead="", env=None, **more):
        preload = f"{ahead} {build}/lib/lib{library}.so" if library else ""
        env = os.environ | {"LD_PRELOAD": preload} | (env or {})
        if emulator := env.get("ALLOCLAB_EMULATOR"):
            command = (emulator, "-E", f"LD_PRELOAD={env.pop('LD_PRELOAD')}", *command)
        done = subprocess.run(
            [str(word) for word in command],
            env=env,
            capture_output=True,
            timeout=120,
            check=False,
            **more,
        )
        # The loader only warns about a preload that it cannot load.
        assert (done.returncode, done.stderr.decode()) == (0, "")
        return done.stdout

    return run


@pytest.fixture(scope="module")
def scenario(run, programs):
    def scenario(*arguments, kernel="usual", **more):
        option = [f"--{kernel}"] if kernel.startswith("no-") else []
        ahead = programs / "quarry_large_pages.so" if kernel == "large-pages" else ""
        return run(programs / "quarry_scenarios", *option, *arguments, ahead=ahead, **more)

    return scenario


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    "name",
    [
        "zero_sizes",
        "overflow",
        "alignments",
        "tiny_blocks",
        "success_keeps_errno_and_contents",
        "freed_memory_is_reused_by_other_classes_and_threads",
        "freed_memory_goes_back",
        "small_steps_of_realloc_seldom_move_a_block",
        "untouched_blocks_stay_out_of_memory",
    ],
)
def test_interface_and_memory(scenario, name, kernel):
    scenario(name, kernel=kernel)


@pytest.mark.parametrize("library", ["quarry", "quarry-checked"])
@pytest.mark.parametrize(
    "name", ["fork_while_threads_allocate", "before_main_and_after_exit", "thread_exit_destructors"]
)
def test_life_cycle(scenario, name, library):
    scenario(name, library=library, env={"ALLOCATE_EARLY": "1"})


@pytest.mark.parametrize("name", ["fork_while_threads_allocate", "before_main_and_after_exit"])
def test_life_cycle_where_a_library_starts_before_quarry(run, programs, name):
    run(programs / "quarry_scenarios_static", name, library=None, env={"ALLOCATE_EARLY": "1"})


@pytest.mark.parametrize(
    "name",
    [
        "fork_while_a_library_allocates_under_its_lock",
        "fork_while_streams_are_in_use",
        "fork_while_pipes_are_opened",
    ],
)
def test_fork_does_not_deadlock(scenario, name):
    scenario(name)


@pytest.mark.parametrize(
    "name",
    ["runs_of_large_blocks_waste_little", "lasting_small_blocks_stay_together_among_large_ones"],
)
def test_placement_of_runs(scenario, name):
    scenario(name, kernel="no-huge-pages")


def test_first_touch_faults_once_for_each_small_page(alloclab):
    result = alloclab.result("first-touch", "-p", "method=faults,batch", "-p", "kibibytes=1024")
    pages = 1024 * KIB // os.sysconf("SC_PAGESIZE")
    assert len(result["cases"]) == 2
    for case in result["cases"]:
        assert pages <= case["samples"]["minor_faults"][0] <= pages + 8


def test_small_gaps_go_back(scenario):
    scenario("small_gaps_go_back")


@pytest.mark.parametrize("size", [200, 4000, 20_000, 200_000])
def test_what_was_given_back_stays_given_back(scenario, size):
    scenario("trimmed_memory_asks_for_no_huge_pages", size)


@needs_huge_pages
@pytest.mark.parametrize("size", [20_000, 300_000, 5_000_000, 40_000_000])
def test_dense_wide_blocks_earn_huge_pages(scenario, size):
    scenario("dense_wide_blocks_earn_huge_pages", size)


@needs_huge_pages
@pytest.mark.parametrize(
    ("setting", "mebibytes", "expected"),
    [("", 0, b"0 0"), ("earned", 3, b"1 0"), ("always", 0, b"1 1"), ("never", 3, b"0 0")],
)
def test_the_setting_for_huge_pages(scenario, setting, mebibytes, expected):
    env = {"QUARRY_HUGE_PAGES": setting}
    assert scenario("which_blocks_ask_for_huge_pages", mebibytes, env=env).strip() == expected


def test_a_misspelt_setting_is_named(build):
    env = {"LD_PRELOAD": f"{build}/lib/libquarry.so", "QUARRY_HUGE_PAGES": "yes"}
    done = subprocess.run(["/bin/true"], env=env, capture_output=True, text=True, check=True)
    assert "must be earned, always or never" in done.stderr


@pytest.mark.parametrize(
    "name",
    [
        "blocks_with_guard_pages_are_sampled_safely",
        "names_of_the_c_library",
        "trim_reaches_a_sleeping_threads_cache",
        "a_child_can_grow_an_inherited_block_without_copying",
    ],
)
def test_use_that_the_heap_must_survive(scenario, name):
    scenario(name)


@pytest.mark.parametrize("trims", [0, 1])
def test_addresses_go_back(scenario, trims):
    scenario("addresses_go_back", trims)


@needs_huge_pages
def test_forked_memory_asks_for_no_huge_pages(scenario):
    scenario("forked_memory_asks_for_no_huge_pages")


@pytest.mark.parametrize("scattered", [0, 1])
def test_memory_is_kept_between_surges_only_where_glibc_keeps_it(scenario, scattered):
    own = [int(each) for each in scenario("surges", scattered).split()]
    glibc = [int(each) for each in scenario("surges", scattered, library=None).split()]
    assert (own[0] >= 16) == bool(scattered)
    assert all(mine <= 2 * its + 8 for mine, its in zip(own, glibc, strict=True))


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("queue_of_buffers", 100_000),
        ("queue_of_buffers", 1_000_000),
        ("stream_of_wide_buffers", 16_000),
        ("stream_of_wide_buffers", 60_000),
    ],
)
def test_a_stream_of_buffers_reuses_its_pages_and_gives_them_back_at_its_end(scenario, name, size):
    scenario(name, size, kernel="no-huge-pages")


@pytest.mark.parametrize("size", [1500, 32_768, 300_000])
def test_repeated_work_that_is_freed_in_order_goes_back(scenario, size):
    scenario("scratch_after_a_lasting_block", size)


@pytest.mark.parametrize("live", [2, 4, 16])
def test_replacing_large_buffers_faults_little_more_than_on_glibc(scenario, live):
    own, glibc = (
        int(
            scenario("large_buffers_replaced_at_random", live, kernel="no-huge-pages", library=name)
        )
        for name in ("quarry", None)
    )
    assert own <= 1.5 * glibc


def test_nobody_waits_for_a_thread_that_is_in_the_kernel(run, programs):
    run(programs / "quarry_stalled")


def test_statistics_describe_its_own_heap(scenario):
    xml, text = scenario("statistics").decode().split("Arena 0:")
    totals = {each.get("type"): int(each.get("size")) for each in ElementTree.fromstring(xml)}
    assert totals["mmap"] == 50 * KIB * KIB
    assert totals["current"] > totals["rest"] >= 3 * KIB * KIB
    in_use = [int(each) // KIB // KIB for each in re.findall(r"in use bytes += +(\d+)", text)]
    assert in_use == [3, 53]


SIZES = [1, 24, 1000, 5000, 20_000, 65_536, 100_000, 3_000_000, 50_000_000]


@pytest.mark.parametrize(
    ("name", "message", "sizes"),
    [
        ("double_free", "double free", SIZES),
        ("double_free_of_an_inherited_block", "double free", SIZES[:3]),
        ("double_free_of_another_threads_block", "double free", SIZES),
        ("free_of_a_stray_pointer", "did not allocate", [100_000, 50_000_000]),
        ("overflow_into_a_freed_block", "overwritten", SIZES[:6]),
    ],
)
def test_misuse_stops_the_program(run, programs, name, message, sizes):
    """Each scenario tries every variant in a child, and prints how that ended."""
    for size in sizes:
        endings = run(programs / "quarry_scenarios", name, size).decode().split("ended by ")
        assert len(endings) > 3
        assert all(message in said for said in endings[:-1]), size
        assert {ending.split()[0] for ending in endings[1:]} == {str(int(SIGABRT))}


def test_it_works_under_mlockall(run, programs):
    run(programs / "quarry_locked")


def test_heap_works_after_the_address_space_runs_out(scenario):
    scenario("address_space_runs_out")


@pytest.mark.parametrize("size", [0, 1, 8, 17, 24, 257, 1000, 4097, 8193, 65537, 131000])
def test_small_process_stays_near_glibc(scenario, size):
    glibc = int(scenario("small_process", size, library=None))
    # The figure leaves out code, so the library's own is allowed for here.
    assert int(scenario("small_process", size)) + 48 * KIB <= glibc + 256 * KIB


def test_small_process_gets_no_huge_page_even_if_they_are_always_on(scenario):
    """The mode is system-wide, so this checks what the kernel decides by."""
    block, text = scenario("mappings_of_a_small_process").decode().split("\n", 1)
    found = re.findall(r"^(\w+)-(\w+) rw-p \w+ 00:00 0 *$.*?^VmFlags:(.*?)$", text, re.M | re.S)
    mappings = [(range(int(begin, 16), int(end, 16)), flags) for begin, end, flags in found]
    assert any(int(block, 16) in span for span, _ in mappings)
    for span, flags in mappings:
        if int(block, 16) in span or len(span) >= 2048 * KIB:
            assert "nh" in flags.split()


@pytest.mark.parametrize(
    ("workload", "length", "usual"),
    [("handoff", "blocks", 40_000), ("thread-churn", "generations", 20), ("phases", "phases", 8)],
)
def test_memory_stays_bounded_at_ten_times_the_length(alloclab, workload, length, usual):
    smaller = ["-p", "requests=20000", "-p", "live_mebibytes=2"] if workload == "phases" else []
    lengths = f"{length}={usual},{10 * usual}"
    result = alloclab.result(workload, "-a", "quarry", "-p", lengths, *smaller)
    short, long = (case["samples"]["peak_rss_bytes"][0] for case in result["cases"])
    assert long <= 1.5 * short + 2048 * KIB


@pytest.mark.parametrize("spec", ["quarry", "quarry+usable+owned", "{}/lib/libquarry-checked.so"])
def test_check_passes(alloclab, build, spec):
    alloclab("check", "-a", spec.format(build))


def test_remote_frees_stay_batched_with_hundreds_of_owners(alloclab, build):
    work = ["-p", "threads=200", "-p", "blocks=400000"]
    times = alloclab.result("blocked-owners", "-a", build / "lib/libquarry-times.so", *work)
    samples = times["cases"][0]["samples"]
    assert samples["blocks_sent"][0] >= 10 * samples["parcels"][0] > 0


def test_idle_threads_cost_a_few_pages_each(scenario):
    glibc = int(scenario("idle_threads", library=None))
    assert int(scenario("idle_threads")) <= glibc + 1000 * 16 * KIB


@pytest.mark.parametrize(("kernel", "huge_page"), [("usual", 2048), ("no-huge-pages", 0)])
def test_faults_ahead_are_limited(scenario, kernel, huge_page):
    batch, run_length, tables = 64, 64, 64
    scenario("faults_ahead_are_limited", huge_page + batch + run_length + tables, kernel=kernel)


@pytest.mark.parametrize("name", ["quarry_operators", "quarry_replaced"])
def test_operator_new_preloaded_and_linked_in(run, programs, name):
    run(programs / name)
    run(programs / f"{name}_static", library=None)


def test_operator_new_in_a_plugin_of_a_c_program(run, programs):
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).check_operators()"
    run(sys.executable, "-c", script, programs / "quarry_operators_plugin.so")


def test_shared_library_needs_only_libc(run, build):
    lines = run("readelf", "-d", build / "lib" / "libquarry.so").decode().splitlines()
    assert [line.split()[-1] for line in lines if "NEEDED" in line] == ["[libc.so.6]"]


PYTHON = """
import hashlib, json
from concurrent.futures import ThreadPoolExecutor
def work(n):
    return json.dumps({str(i): [i] * (i % 90) for i in range(n, n + 3000)})
print(hashlib.sha256("".join(ThreadPoolExecutor(4).map(work, range(8))).encode()).hexdigest())
"""
SQL = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 30000)
  select i, printf('%.*c', i % 300, 'x') || i as text from n;
create index by_text on t(text);
select length(text) % 7, count(*), length(group_concat(text)), max(text) from t group by 1;
"""


@pytest.mark.parametrize("program", ["compiler", "python", "git", "sqlite3"])
def test_real_programs_give_identical_output(run, root, tmp_path, program):
    source = root / "allocators" / "quarry" / "core"
    if program == "git":
        run("git", "init", "-q", "-b", "main", cwd=tmp_path)
        run("git", "--work-tree", root / "allocators", "add", ".", cwd=tmp_path)
    command = {
        "compiler": ["g++", "-std=c++20", "-O1", "-S", "-o", "-", source / "mapping.cpp"],
        "python": [sys.executable, "-c", PYTHON],
        "git": ["git", "diff", "--cached", "--patience", "--stat", "--patch"],
        "sqlite3": ["sqlite3", ":memory:", SQL],
    }[program]
    expected = run(*command, library=None, cwd=tmp_path)
    assert expected
    assert run(*command, library="quarry-checked", cwd=tmp_path) == expected
    assert run(*command, cwd=tmp_path) == expected
