"""An allocator's settings: given in one -a or as presets, and proved to take effect."""

import json
import subprocess
import sys

import pytest

PRESETS = '[presets.one]\nlibrary = "jemalloc"\nenvironment = { MALLOC_CONF = "narenas:1" }\n'


@pytest.mark.parametrize(
    ("spec", "environment"),
    [
        ("jemalloc@MALLOC_CONF=narenas:1,tcache:false", {"MALLOC_CONF": "narenas:1,tcache:false"}),
        (
            "jemalloc+usable@MALLOC_CONF=narenas:1@MALLOC_CONF=confirm_conf:true",
            {"MALLOC_CONF": "narenas:1,confirm_conf:true"},
        ),
        (
            "glibc@MALLOC_ARENA_MAX=1@MALLOC_TOP_PAD_=0x1000",
            {"MALLOC_ARENA_MAX": "1", "MALLOC_TOP_PAD_": "0x1000"},
        ),
        (
            "glibc@GLIBC_TUNABLES=glibc.malloc.tcache_count=0",
            {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"},
        ),
        ("mimalloc@MIMALLOC_LIMIT_OS_ALLOC=0", {"MIMALLOC_LIMIT_OS_ALLOC": "0"}),
        ("tcmalloc@TCMALLOC_RELEASE_RATE=0.5", {"TCMALLOC_RELEASE_RATE": "0.5"}),
        ("quarry@QUARRY_HUGE_PAGES=never", {"QUARRY_HUGE_PAGES": "never"}),
    ],
)
def test_one_spec_carries_settings(alloclab, spec, environment):
    cases = alloclab.cases("query", "-a", spec, "-a", f"mine={spec}")
    assert {label: case["environment"] for label, case in cases.items()} == {
        spec: environment,
        "mine": environment,
    }
    alloclab("rerun", "result.json")


def test_settings_reach_the_program_and_follow_a_path(alloclab, tmp_path, build):
    library = tmp_path / "lib@v=2.so"
    library.write_bytes((build / "lib/libquarry.so").read_bytes())
    alloclab("run", "query", "-a", library, "--rounds", 1)
    (tmp_path / "libmine.so").symlink_to(library)
    spec = "./libmine.so@QUARRY_HUGE_PAGES=never@FOR_THE_PROGRAM=a b"
    alloclab(
        "exec",
        "-a",
        spec,
        "--rounds",
        1,
        "--",
        "sh",
        "-c",
        "echo $QUARRY_HUGE_PAGES $FOR_THE_PROGRAM > seen",
    )
    assert (tmp_path / "seen").read_text() == "never a b\n"


@pytest.mark.parametrize(
    "command",
    [
        ["run", "query", "--rounds", 1, "-a", "one"],
        ["exec", "--rounds", 1, "-a", "one", "--", "true"],
        ["micro", "-a", "one", "--benchmark_filter=^pair/16$"],
        ["check", "realloc", "-a", "one"],
        ["gate", "query", "--base", "jemalloc", "--candidate", "one", "--threshold", 500],
    ],
)
def test_every_command_that_takes_an_allocator_loads_presets(alloclab, tmp_path, command):
    name, *rest = command
    (tmp_path / "p.toml").write_text(PRESETS)
    assert "unknown allocator" in alloclab(*command, status=2).stderr
    assert alloclab(name, "--presets", "p.toml", *rest, status=None).returncode in (0, 3)
    (tmp_path / "p.toml").write_text(PRESETS.replace("narenas", "narena"))
    done = alloclab(name, "--presets", "p.toml", *rest, status=1)
    assert "Invalid conf pair: narena:1" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("jemalloc@MALLOC_CONF=narena:1", "<jemalloc>: Invalid conf pair: narena:1"),
        ("jemalloc@MALLOC_CONF=narenas:many", "Invalid conf value"),
        ("mimalloc@MIMALLOC_SHOW_ERRORS=perhaps", "invalid value"),
        ("glibc@MALLOC_TOP_PAD_=64M", "top_pad=64M"),
        ("glibc@GLIBC_TUNABLES=glibc.malloc.perturb=300", "out of range"),
        ("glibc@GLIBC_TUNABLES=glibc.malloc.mxfast=4096", "out of range"),
        ("tcmalloc@TCMALLOC_MAX_TOTAL_THREAD_CACHE_BYTES=64M", "plain number"),
        ("tcmalloc@TCMALLOC_AGGRESSIVE_DECOMMIT=on", "true or false"),
        ("quarry@QUARRY_HUGE_PAGES=sometimes", "earned, always or never"),
    ],
)
def test_a_rejected_value_fails_its_case(alloclab, spec, words):
    cases = alloclab.cases("query", "-a", "glibc", "-a", spec, status=1)
    assert cases["glibc"]["status"] == "ok"
    assert words in cases[spec]["error"] and not cases[spec]["samples"]


@pytest.mark.parametrize(
    "spec",
    [
        "mimalloc@MALLOC_CONF=narenas:1",
        "glibc@MALLOC_CONF=narenas:1",
        "jemalloc@MALLOC_ARENA_MAX=1",
        "tcmalloc@GLIBC_TUNABLES=glibc.malloc.tcache_count=0",
        "glibc@GLIBC_TUNABLES=glibc.malloc.tcache_cuont=0",
        "glibc@MALLOC_ARENAS=1",
        "glibc@MALLOC_CHECK_=3",
        "quarry@QUARRY_HUGE_PAGE=never",
        "glibc@MALLOC_TOP_PAD=4096",
        "mimalloc@MIMALLOC_NO_SUCH=1",
        "tcmalloc@TCMALLOC_RELEASE=1",
        "jemalloc@malloc_conf=narenas:1",
        "jemalloc@MALOC_CONF=narenas:1",
    ],
)
def test_a_setting_that_is_never_read_is_refused(alloclab, spec):
    assert "never reads" in alloclab("run", "query", "-a", spec, status=2).stderr


def test_a_setting_for_the_whole_program_is_proved_too(alloclab):
    def table(value, status):
        both = ("-a", "glibc", "-a", "jemalloc", "--rounds", 1)
        return alloclab(
            "exec", *both, "--env", f"MALLOC_CONF={value}", "--", "true", status=status
        ).stdout

    assert table("narenas:1", 0).count("MALLOC_CONF has no effect on it") == 1
    assert "Invalid conf pair" in table("narena:1", 1)


def test_the_settings_of_a_linked_allocator_are_proved(alloclab, tmp_path):
    source = "#include <cstdlib>\nint main() { std::free(std::malloc(1)); }"
    link = ["c++", "-fno-builtin", "-xc++", "-", "-l:libjemalloc.so.2"]
    subprocess.run(link, input=source, text=True, cwd=tmp_path, check=True)
    for setting, status in [
        ("MALLOC_CONF=narenas:1", 0),
        ("MALLOC_CONF=narena:1", 1),
        ("MALLOC_ARENA_MAX=1", 2),
    ]:
        alloclab("exec", "-a", f"shipped@{setting}", "--rounds", 1, "--", "./a.out", status=status)


def test_bad_specs_and_preset_files_are_refused(alloclab, tmp_path):
    (tmp_path / "none.toml").write_text("rounds = 3\n")
    for options, words in [
        (["-a", "jemalloc@narenas:1"], "@NAME=VALUE"),
        (["-a", "carved@MALLOC_ARENA_MAX=1"], "takes no settings"),
        (["-a", "glibc@LD_PRELOAD=x"], "not as LD_PRELOAD"),
        (["-a", "a=glibc@MALLOC_ARENA_MAX=1", "-a", "a=glibc@MALLOC_ARENA_MAX=2"], "label a"),
        (["--presets", "none.toml"], "no [presets.NAME]"),
    ]:
        assert words in alloclab("run", "query", *options, status=2).stderr


@pytest.mark.parametrize("command", [["run", "query"], ["exec"], ["check", "realloc"]])
def test_an_inherited_setting_is_not_dropped_in_silence(alloclab, command):
    ending = {"run": ["--rounds", 1], "exec": ["--rounds", 1, "--", "true"], "check": []}
    done = alloclab(*command, "-a", "glibc", *ending[command[0]], env={"MALLOC_ARENA_MAX": "1"})
    assert done.stderr.count("MALLOC_ARENA_MAX is set") == 1
    assert "glibc@MALLOC_ARENA_MAX=1" in done.stderr


def test_an_allocator_that_gets_no_huge_pages_is_unavailable(tmp_path, own_installation):
    """Its worker is started with huge pages off, as if the library had not asked for them."""
    disable = "import ctypes, os, sys; ctypes.CDLL(None).prctl(41, 1, 0, 0, 0); "
    start = "os.execv(sys.argv[1], sys.argv[1:])"
    run = own_installation(f'exec {sys.executable} -SIc "{disable}{start}" "$real" "$@"')
    assert "gets none" in run("run", "query", "-a", "mimalloc-thp", status=2).stderr
    assert "unavailable: mimalloc-thp asks for huge pages" in run("list").stdout
    run("run", "first-query", "--rounds", 1, "-o", "r.json")
    labels = {case["allocator"] for case in json.loads((tmp_path / "r.json").read_text())["cases"]}
    assert "mimalloc" in labels and "mimalloc-thp" not in labels


def test_a_label_may_look_like_a_setting(alloclab):
    specs = ["@a=glibc", "mine@home=jemalloc", "b@c=jemalloc@MALLOC_CONF=narenas:1"]
    cases = alloclab.result("query", *(f"-a{spec}" for spec in specs))["cases"]
    assert [case["name"] for case in cases] == ["@a", "mine@home", "b@c"]
    assert [bool(case.get("environment")) for case in cases] == [False, False, True]


def test_the_search_for_huge_pages_ends_at_the_first(build):
    done = subprocess.run(
        ["sh", "-c", '"$0" huge=1 3>&1', build / "libexec/alloclab/worker"],
        env={"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"},
        capture_output=True,
        text=True,
        check=True,
    )
    found = int(done.stdout.partition("metric huge_page_bytes ")[2].split()[0])
    if found == 0:
        pytest.skip("glibc gets no huge pages here")
    assert found <= 8 << 20
