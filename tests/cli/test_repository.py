"""What is committed: FINDINGS.md, the results behind it, and the docs' links."""

import json
import os
import re
import subprocess
import sys

import jsonschema
from links import dead_links


def test_the_findings_regenerate_byte_for_byte(root):
    done = subprocess.run(
        [sys.executable, "-m", "alloclab_report", "findings", "results", "FINDINGS.md", "--check"],
        cwd=root,
        env=os.environ | {"PYTHONPATH": "scripts"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr


def test_every_experiment_has_a_result_that_follows_the_schema(root):
    schema = json.loads((root / "docs/result.schema.json").read_text())
    for experiment in (root / "experiments").glob("*.toml"):
        (result,) = (root / "results").rglob(f"{experiment.stem}.json")
        jsonschema.validate(json.loads(result.read_text()), schema)


def test_includes_follow_the_order_that_the_architecture_page_shows(root):
    page = (root / "docs/reference/architecture.md").read_text()
    order = ["probes", *(f"driver/{name}" for name in re.findall(r"^    (\w+)/ ", page, re.M))]
    assert {f"driver/{each.name}" for each in (root / "harness/driver").iterdir()} == {*order[1:]}

    def layer(path):
        return next(n for n, name in enumerate(order) if path.startswith(f"harness/{name}/"))

    for folder in order:
        for source in (root / "harness" / folder).rglob("*.[ch]pp"):
            path = source.relative_to(root).as_posix()
            for target in re.findall(r'#\s*include\s*["<](.*)[">]', source.read_text()):
                assert ".." not in target, f"{path} includes {target}"
                if target.startswith("harness/"):
                    assert layer(target) <= layer(path), f"{path} includes {target}"


def test_links_in_the_docs_lead_somewhere(root):
    assert dead_links(root) == []


def test_the_readme_links_to_every_page(root):
    readme = (root / "README.md").read_text()
    pages = [page.relative_to(root) for page in root.glob("docs/**/*.md")]
    assert [page for page in pages if f"]({page})" not in readme] == []


def test_every_page_that_the_code_names_exists(root):
    folders = ("allocators", "cmake", "harness", "scripts", "workloads")
    files = [path for name in folders for path in (root / name).rglob("*") if path.is_file()]
    named = {page for path in files for page in re.findall(rb"docs/[\w/-]+\.md", path.read_bytes())}
    assert named and [page for page in named if not (root / page.decode()).exists()] == []
