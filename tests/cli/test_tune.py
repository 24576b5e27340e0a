"""`alloclab tune` on real processes. Planted effects are in memory or in a printed figure, which a
busy machine does not disturb."""

import html
import json
import re
import shutil
import signal
import subprocess

import jsonschema
import pytest
from shorthand import wait_until

OWN = ("-a", "glibc", "--only-settings", "--rounds", 6)
COST = ("--lower", r"cost=cost (\d+)", "--goal", "cost")
GRID = ("--setting", "A=1,2,3", "--setting", "B=1,2,3")
# A=2 halves the cost, and B does nothing.
HALVED = ("--", "sh", "-c", 'echo >> runs; [ "$A" = 2 ] && echo cost 50 || echo cost 100')


@pytest.fixture
def tune(alloclab, root):
    """Returns what it printed, and the result file."""

    def run(*arguments, **more):
        done = alloclab("tune", "-o", "r.json", *arguments, **more)
        result = json.loads((alloclab.folder / "r.json").read_text())
        jsonschema.validate(result, json.loads((root / "docs/result.schema.json").read_text()))
        return done.stdout + done.stderr, result

    return run


def line_after(heading, printed):
    return re.search(f"{re.escape(heading)}.*:\n(.*)", printed)[1]


def test_it_recommends_the_one_setting_that_matters(alloclab, tune, tmp_path):
    printed, result = tune(*OWN, *COST, *GRID, *HALVED)
    recommendation = result["recommendation"]
    assert (recommendation["allocator"], recommendation["environment"]) == ("glibc", {"A": "2"})
    assert recommendation["ratios"]["glibc"] == {"median": 0.5, "low": 0.5, "high": 0.5}
    assert [case["samples"]["cost"] for case in result["cases"]] == [[100] * 6, [50] * 6]
    rehearsals = 1
    assert (tmp_path / "runs").read_text().count("\n") == result["tuning"]["runs"] + rehearsals
    assert "Use glibc with A=2." in printed
    assert printed.startswith(alloclab("show", "r.json").stdout)
    assert "```\nA=2 sh -c" in alloclab("show", "r.json", "--format", "markdown").stdout
    assert "glibc tuned" in alloclab("rerun", "r.json").stdout


def test_the_report_gives_the_searchs_own_answer_and_draws_it(alloclab, tune, tmp_path):
    tune(*OWN, *COST, "--setting", "A=2,<b>", *HALVED)
    alloclab("report", "r.json", "-o", "out")
    page = html.unescape(raw := (tmp_path / "out/index.html").read_text())
    assert page.count("Use glibc") == 1
    assert "Use glibc with 1 setting" in page and 'Environment="A=2"' in page
    assert "glibc@A=<b>" in page and "A=<b>" not in raw
    assert any("recommended" in each.read_text() for each in (tmp_path / "out").rglob("*.svg"))


def test_the_help_gives_the_races_own_time_limit(alloclab):
    assert "at least 5 while settings race" in " ".join(alloclab("tune", "--help").stdout.split())


def test_only_fresh_rounds_count(tune):
    """The setting helps in the search, and no longer in the confirmation."""
    script = (
        """[ "$ALLOCLAB_ALLOCATOR" = 'glibc tuned' ] && unset A; echo cost $((100 - ${A:-0}))"""
    )
    printed, result = tune(*OWN, *COST, "--setting", "A=50", "--", "sh", "-c", script)
    assert result["recommendation"] is None
    assert "Nothing is proven, so no setting is recommended" in printed
    assert "leader was glibc@A=50" in printed and "Dockerfile" not in printed


def test_where_no_setting_matters_none_is_recommended(tune):
    printed, result = tune(*OWN, *COST, *GRID, "--", "echo", "cost 7")
    assert result["recommendation"] is None and "Nothing is proven" in printed


def test_a_higher_figure_can_be_the_goal(tune):
    figure = ("--higher", r"rate=cost (\d+)", "--goal", "rate")
    program = ("--", "sh", "-c", "echo cost $((10 + ${A:-0}))")
    _, result = tune(*OWN, *figure, "--setting", "A=-5,5,9", *program)
    assert result["recommendation"]["environment"] == {"A": "9"}


@pytest.mark.parametrize(("bound", "winner"), [((), "1"), (("--bound", "5000%"), "2")])
def test_a_winner_keeps_to_the_bound(tune, bound, winner):
    script = '$x = "x" x (2e7 * ($ENV{A} == 2)); print "cost ", 100 - 30 * $ENV{A}'
    printed, result = tune(*OWN, *COST, *bound, "--setting", "A=1,2", "--", "perl", "-e", script)
    assert result["recommendation"]["environment"] == {"A": winner}
    front = [each["settings"] for each in result["tuning"]["standings"] if each["on_front"]]
    assert front == [["A=2"], ["A=1"]]
    assert ("beyond the bound" in printed) == (not bound)


def test_a_setting_that_crashes_or_changes_the_output_never_wins(tune):
    script = 'case "$A" in 1) kill -SEGV $$;; 2) echo cost 1;; *) echo cost 9;; esac'
    options = ("--check-output", "--setting", "A=1,2,3")
    printed, result = tune(*OWN, *COST, *options, "--", "sh", "-c", script)
    assert result["recommendation"] is None and "2 failed" in printed


def test_it_finds_a_setting_for_a_servers_idle_memory(tune, programs_on_path):
    load = "small_server ask $ALLOCLAB_PORT 'hold 24' drop"
    options = ("-a", "tcmalloc", "--goal", "idle", "--idle", 0.01, "--bound", "1e6", "--rounds", 6)
    setting = ("--only-settings", "--setting", "TCMALLOC_AGGRESSIVE_DECOMMIT=true")
    _, result = tune(*options, *setting, "--load", load, "--", "small_server", "serve", "{port}")
    assert result["recommendation"]["environment"] == {"TCMALLOC_AGGRESSIVE_DECOMMIT": "true"}
    assert result["recommendation"]["metric"] == "idle_total_bytes"


def test_every_known_setting_takes_effect_on_the_installed_libraries(tune):
    printed, result = tune("--budget", 0.001, "--", "true")
    assert not [line for line in re.findall("Left out .*", printed) if "huge pages" not in line]
    assert result["tuning"]["combinations"] > 1000
    assert "The budget was too small" in printed and result["recommendation"] is None


def test_known_settings_add_to_those_that_are_stated(tune):
    script = "case $MALLOC_CONF in *narenas:3*tcache:false*) echo cost 1;; *) echo cost 2;; esac"
    options = ("-a", "jemalloc", "--env", "MALLOC_CONF=narenas:3", "--rounds", 6, "--budget", 20)
    _, result = tune(*options, *COST, "--", "sh", "-c", script)
    assert result["recommendation"]["environment"] == {"MALLOC_CONF": "narenas:3,tcache:false"}


def test_a_linked_allocator_is_the_reference_and_has_its_settings_searched(tune, subject):
    script = f"{subject('jemalloc')}; case $MALLOC_CONF in *:1) echo cost 1;; *) echo cost 2;; esac"
    options = ("--only-settings", "--setting", "MALLOC_CONF=narenas:1", "--rounds", 6)
    printed, result = tune(*options, *COST, "--", "sh", "-c", script)
    assert result["recommendation"]["allocator"] == "shipped"
    assert line_after("In a Dockerfile", printed) == 'ENV MALLOC_CONF="narenas:1"'


def test_the_three_lines_are_quoted_for_their_places(tune, tmp_path, build):
    value = r"""a "b" 'c' $d %e \f"""
    (tmp_path / "my libs").mkdir()
    shutil.copy(build / "lib/libquarry.so", tmp_path / "my libs")
    script = 'grep -q "my libs" /proc/$$/maps && { printenv A; echo cost $((99 - ${#A})); }'
    options = ("-a", "./my libs/libquarry.so", "--only-settings", "--rounds", 6)
    printed, _ = tune(*options, *COST, "--setting", f"A={value}", "--", "sh", "-c", script)

    shell = line_after("In a shell", printed)
    assert subprocess.check_output(shell, shell=True, text=True) == f"{value}\ncost 81\n"
    loader = f'"LD_LIBRARY_PATH={tmp_path}/my libs" "LD_PRELOAD=libquarry.so"'
    assert line_after("In a systemd", printed) == (
        r"""Environment="A=a \"b\" 'c' $d %%e \\f" """ + loader
    )
    assert line_after("In a Dockerfile", printed).startswith(
        r"""ENV A="a \"b\" 'c' \$d %e \\f" LD_LIBRARY_PATH="""
    )


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_search_goes_on_where_it_stopped(alloclab, tune, tmp_path, ending):
    (tmp_path / "job.sh").write_text(f"read pause < pause; sleep $pause\n{HALVED[-1]}")
    (tmp_path / "pause").write_text("0.02\n")
    arguments = (*OWN, *COST, *GRID, "--", "sh", "job.sh")
    path, runs = tmp_path / "r.json", tmp_path / "runs"
    process = alloclab.start("tune", "-o", path, *arguments)
    wait_until(lambda: path.exists() and json.loads(path.read_text())["tuning"]["runs"] > 20)
    process.send_signal(ending)
    process.communicate()
    before = json.loads(path.read_text())
    assert before["partial"] and before["recommendation"] is None
    assert "search is unfinished" in alloclab("show", path).stdout

    resume = ("tune", "-o", path, "--resume")
    assert "bound" in alloclab(*resume, "--bound", 3, *arguments, status=2).stderr
    assert "settings" in alloclab(*resume, "--setting", "C=1", *arguments, status=2).stderr
    (tmp_path / "pause").write_text("0\n")
    runs.write_text("")
    _, after = tune("--resume", *arguments)
    assert after["recommendation"]["environment"] == {"A": "2"}
    assert runs.read_text().count("\n") == after["tuning"]["runs"] - before["tuning"]["runs"] + 1

    (tmp_path / "job.sh").write_text("echo cost 1")
    assert "job.sh has changed" in alloclab(*resume, *arguments, status=2).stderr


def test_an_unfinished_search_has_a_report(alloclab, tune, tmp_path):
    tune("--budget", 0.001, "-a", "glibc", "--", "true")
    alloclab("report", "r.json", "-o", "out")
    page = (tmp_path / "out/index.html").read_text()
    assert "Nothing is proven" in page and "Use glibc" not in page


def test_a_program_that_fails_everywhere_fails_the_search(tune):
    printed, result = tune("--", "false", status=1)
    assert "FAILED" in printed and result["recommendation"] is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--setting", "A"], "NAME=V1,V2"),
        (["--setting", "A B=1"], "NAME=V1,V2"),
        (["--setting", "A=1,,2"], "empty value"),
        (["--setting", "LD_PRELOAD=a.so"], "with -a"),
        (["--setting", "A=" + ",".join(map(str, range(300)))], "at most 256"),
        (["-a", "glibc", "--setting", "MALLOC_CONF=narenas:1"], "which is for jemalloc"),
        (["-a", "jemalloc", "--setting", "MALLOC_CONF=narena:1"], "Invalid conf pair"),
        (["-a", "glibc", "--only-settings"], "nothing to choose from"),
        (["--goal", "tiem"], "Did you mean time?"),
        (["--goal", "idle"], "--idle"),
        (["--lower", "n=(0)", "--goal", "n"], "0 or missing"),
        (["-p", "n=1,2", "--name", "{n}"], "one value"),
    ],
)
def test_bad_usage_names_its_cause(alloclab, arguments, cause):
    assert cause in alloclab("tune", *arguments, "--", "echo", "0", status=2).stderr


def test_a_damaged_search_is_refused(alloclab, tune, tmp_path):
    _, result = tune(*OWN, *COST, *GRID, *HALVED)
    result["tuning"]["stages"][-1]["trials"].pop()
    (tmp_path / "r.json").write_text(json.dumps(result))
    assert "is damaged" in alloclab("show", "r.json", status=2).stderr
