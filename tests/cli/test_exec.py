"""`alloclab exec`, and programs in experiment files."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

TWO = ("-a", "glibc", "-a", "jemalloc")


def test_each_allocator_serves_the_program_and_its_children(measure, subject, tmp_path):
    cases = measure(*TWO, "--", "sh", "-c", f"'{subject()}' >> sizes; true", rounds=3)
    # The untimed run is on glibc too.
    assert sorted((tmp_path / "sizes").read_text().split()) == ["24"] * 4 + ["8"] * 3
    assert "libjemalloc" in cases["jemalloc"]["library"]["path"]
    for case in cases.values():
        assert case["samples"]["proven_programs"] == [2, 2, 2]
        assert case["samples"]["time_ns"] == case["samples"]["process_ns"]


def test_the_default_allocators_are_the_real_mallocs(measure, subject):
    cases = measure("--", subject("fixed"))
    assert {"glibc", "jemalloc", "quarry"} <= set(cases)
    assert not {"carved", "pooled", "ideal"} & set(cases)
    assert cases["glibc"]["params"] == {"program": "subject_fixed"}


def test_arguments_arrive_untouched(measure, tmp_path):
    words = ["", "a b", "--help", "-a", "--", "$HOME", "*", "x,y", "{prefix}", "é\n"]
    measure("-a", "glibc", "--", "sh", "-c", 'printf "%s\\0" "$@" > seen', "sh", *words)
    assert (tmp_path / "seen").read_text().split("\0")[:-1] == words


def test_setup_runs_once_and_prepare_before_every_run(measure, tmp_path):
    (tmp_path / "input").write_text("i")
    chores = ("--setup", "printf s >> log", "--prepare", "printf p$LD_PRELOAD >> log")
    measure(*TWO, *chores, "--stdin", "input", "--", "tee", "-a", "log", rounds=2)
    assert (tmp_path / "log").read_text() == "s" + "pi" * 5


def test_inherited_allocator_settings_are_cleared(measure, test_library, tmp_path):
    cleared = {
        "MALLOC_CONF": "narenas:1",
        "MALLOC_ARENA_MAX": "1",
        "mimalloc_verbose": "0",
        "TCMALLOC_RELEASE_RATE": "0",
        "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
        "LD_PRELOAD": str(test_library("no_malloc")),
    }
    command = ("--env", "STATED=a=b", "--", "sh", "-c", "env > seen")
    measure("-a", "jemalloc-thp", *command, env=cleared | {"INHERITED": "a secret"})
    seen = set((tmp_path / "seen").read_text().splitlines())
    assert {"INHERITED=a secret", "STATED=a=b", "MALLOC_CONF=thp:always"} <= seen
    assert not [
        line
        for line in seen
        if line.split("=")[0] in cleared.keys() - {"MALLOC_CONF", "LD_PRELOAD"}
    ]
    assert "no_malloc" not in "".join(line for line in seen if line.startswith("LD_PRELOAD"))
    assert "a secret" not in (tmp_path / "result.json").read_text()


def test_peak_memory_is_the_programs_own(measure, subject):
    def peak_mib(*command):
        return measure("-a", "glibc", "--", *command)["glibc"]["samples"]["peak_rss_bytes"][0] >> 20

    assert peak_mib("true") < 3  # alloclab itself takes more
    assert 30 <= peak_mib("sh", "-c", f"'{subject()}' 32; true") < 40


def test_output_is_compared_only_on_request(measure, subject):
    assert measure(*TWO, "--", subject())["jemalloc"]["status"] == "ok"
    cases = measure(*TWO, "--check-output", "--", subject(), status=1)
    assert cases["glibc"]["checksum"]
    assert "differs from that on glibc" in cases["jemalloc"]["error"]


def test_unsteady_output_is_not_blamed_on_the_allocator(measure):
    cases = measure(*TWO, "--check-output", "--", "date", "+%N", status=1)
    assert "from run to run" in cases["jemalloc"]["error"]


@pytest.mark.parametrize("as_child", [False, True])
@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("own_malloc", "has its own malloc"),
        ("hidden_malloc", "has its own malloc"),
    ],
)
def test_a_malloc_that_cannot_be_replaced_is_refused(alloclab, subject, kind, reason, as_child):
    command = ("sh", "-c", f"'{subject(kind)}'; true") if as_child else (subject(kind),)
    errors = alloclab("exec", *TWO, "--", *command, status=2).stderr
    assert reason in errors
    assert f"subject_{kind}" in errors


@pytest.mark.parametrize("dropping", ["env -i", "env -u LD_PRELOAD", "LD_PRELOAD="])
def test_a_dropped_preload_is_refused(alloclab, dropping):
    done = alloclab("exec", *TWO, "--", "sh", "-c", f"{dropping} /bin/true; true", status=2)
    assert "true would ignore the preload" in done.stderr


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_a_setuid_program_is_refused(alloclab, subject, tmp_path):
    program = shutil.copy(subject(), tmp_path)
    shutil.chown(program, "nobody")
    os.chmod(program, 0o4755)
    assert "ignores preloads" in alloclab("exec", "--", program, status=2).stderr


def test_every_sample_needs_its_proof(measure):
    script = 'test -e second && LD_PRELOAD="${LD_PRELOAD%%:*}" /bin/true; touch second'
    cases = measure(*TWO, "--", "sh", "-c", script, status=1)
    assert cases["glibc"]["status"] == "ok"
    assert "unproven" in cases["jemalloc"]["error"]


def test_a_prefixed_library_runs_through_the_forwarder(alloclab, subject, test_library, tmp_path):
    (tmp_path / "own.toml").write_text(f"""
        workloads = ["exec"]
        allocators = ["own"]
        options.command = ["sh", "-c", "WITH_PVALLOC=1 '{subject()}' > size"]
        presets.own = {{ library = "{test_library("exec_prefixed")}", symbol_prefix = "own_" }}
    """)
    case = alloclab.cases("own.toml")["own"]
    assert (tmp_path / "size").read_text() == "8192\n"
    assert case["notes"] == ["bound to its own_ names"]
    assert case["library"]["path"].endswith("libexec_prefixed.so")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--", "sh", "-c", "echo no such table >&2; exit 7"), "status 7: no such table"),
        (("--", "sh", "-c", "kill -SEGV $$"), "SIGSEGV"),
        (("--timeout", "0.1", "--", "sleep", "60"), "timed out"),
        (("--prepare", "exit 3", "--", "true"), "prepare command exited with status 3"),
    ],
)
def test_a_failing_program_is_explained(alloclab, arguments, message):
    assert message in alloclab("exec", *TWO, *arguments, status=1).stdout


def test_a_crash_under_one_allocator_spares_the_others(measure, test_library):
    broken = f"broken={test_library('malloc_aborts')}"
    cases = measure("-a", "glibc", "-a", broken, "--", "ls", "-l", "/usr/lib", status=1)
    assert cases["glibc"]["status"] == "ok"
    assert "SIGABRT" in cases["broken"]["error"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("true",), "goes after --"),
        (("--", "no-such-program"), "not found on PATH"),
        (("--", "ls -l"), "a word of its own"),
        (("--", "./text"), "not an executable file"),
        (("--", "./windows.sh"), "line ends"),
        (("--stdin", "absent", "--", "true"), "cannot read"),
        (("--stdin", "text", "-o", "text", "--", "true"), "would overwrite"),
        (("--setup", "exit 4", "--", "true"), "setup command exited with status 4"),
        (("--env", "NAME", "--", "true"), "NAME=VALUE"),
        (("-a", "carved", "--", "true"), "needs a real malloc"),
        (("-a", "jemalloc+padded", "--", "true"), "needs a real malloc"),
    ],
)
def test_bad_usage_names_its_cause(alloclab, tmp_path, arguments, message):
    (tmp_path / "text").write_text("text")
    (tmp_path / "windows.sh").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    (tmp_path / "windows.sh").chmod(0o755)
    assert message in alloclab("exec", *arguments, status=2).stderr


def test_rerun_works_from_another_folder(alloclab, measure, tmp_path):
    (tmp_path / "script.sh").write_text("#!/bin/sh\ncat >> log\n")
    (tmp_path / "script.sh").chmod(0o755)
    (tmp_path / "input").write_text("i")
    measure("-a", "glibc", "--stdin", "input", "--", "./script.sh")
    alloclab.folder = tmp_path / "elsewhere"
    alloclab.folder.mkdir()
    assert "has changed" not in alloclab("rerun", "../result.json").stdout
    assert (tmp_path / "log").read_text() == "iiii"
    (tmp_path / "script.sh").write_text("#!/bin/sh\n")
    assert "script.sh has changed" in alloclab("rerun", "../result.json").stdout


def test_an_experiment_makes_its_input_in_a_scratch_folder(alloclab, tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    (folder / "words").write_text("b\na\n")
    (folder / "sort.toml").write_text("""
        workloads = ["exec"]
        allocators = ["glibc", "jemalloc"]
        [options]
        name = "sorted"
        files = ["words"]
        setup = "sort words > input; printf 'a\\\\nb\\\\n' > expected"
        stdin = "input"
        command = ["cmp", "expected"]
        check_output = true
    """)
    assert alloclab.cases("study/sort.toml")["jemalloc"]["params"] == {"program": "sorted"}
    assert sorted(os.listdir(folder)) == ["sort.toml", "words"]
    alloclab("rerun", "result.json")


def test_a_misspelt_option_is_refused(alloclab, tmp_path):
    (tmp_path / "typo.toml").write_text('workloads = ["exec"]\noptions.comand = ["true"]')
    assert "Did you mean command?" in alloclab("run", "typo.toml", status=2).stderr


def test_a_program_may_be_started_through_the_dynamic_loader(measure, subject):
    loader = re.search(r"/\S*/ld-linux\S*", Path("/proc/self/maps").read_text())[0]
    cases = measure(*TWO, "--", loader, subject())
    assert [case["status"] for case in cases.values()] == ["ok", "ok"]


def test_the_launcher_starts_without_the_dynamic_loader(build):
    if "ALLOCLAB_HAS_STATIC_LIBC:INTERNAL=1" not in (build / "CMakeCache.txt").read_text():
        pytest.skip("this toolchain cannot link statically")
    launcher = build / "libexec/alloclab/launcher"
    done = subprocess.run([launcher], env={"LD_DEBUG": "libs"}, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (2, b"")
