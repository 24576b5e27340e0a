"""The pytest plugin of scripts/test-aarch64: which of Quarry's tests can run under qemu-user."""

import os
from fnmatch import fnmatchcase

import pytest

# Each reason, and the tests that it rules out. Some of them would pass, but prove nothing.
SKIPPED = {
    "qemu refuses seccomp filters and PR_SET_THP_DISABLE": [
        "*no-prefault*",
        "*no-huge-pages*",
        "test_placement_of_runs*",
        "test_a_stream_of_buffers_*",
        "test_replacing_large_buffers_*",
    ],
    "qemu drops advice about huge pages": [
        "test_what_was_given_back_stays_given_back*",
        "test_dense_wide_blocks_earn_huge_pages*",
        "test_forked_memory_asks_for_no_huge_pages",
        "test_the_setting_for_huge_pages*",
        "test_small_process_gets_no_huge_page_*",
    ],
    "resident sizes include qemu's own memory": [
        "*freed_memory_goes_back*",
        "*untouched_blocks_stay_out_of_memory*",
        "*thread_exit_destructors*",
        "*trim_reaches_a_sleeping_threads_cache*",
        "test_memory_is_kept_between_surges_*",
        "test_repeated_work_that_is_freed_in_order_*",
        "test_small_gaps_go_back",
        "test_small_process_stays_near_glibc*",
        "test_idle_threads_cost_a_few_pages_each",
        "test_faults_ahead_are_limited*",
    ],
    "page faults include qemu's own": ["*a_child_can_grow_an_inherited_block_without_copying*"],
    "qemu ignores a limit on addresses": [
        "test_addresses_go_back*",
        "test_heap_works_after_the_address_space_runs_out",
    ],
    "qemu lacks process_vm_readv": ["*blocks_with_guard_pages_are_sampled_safely*"],
    "qemu's mremap fails under a limit on locked memory": ["test_it_works_under_mlockall"],
    "qemu aborts when the child of a threaded process starts a thread": [
        "*fork_while_threads_allocate*"
    ],
    "it needs Python for aarch64": ["test_operator_new_in_a_plugin_of_a_c_program"],
}
if os.environ["QEMU_PAGESIZE"] != "4096":
    SKIPPED["the pages are large already"] = ["*large-pages*"]


def pytest_collection_modifyitems(config, items):
    # The others run the harness or the host's programs.
    native = [item for item in items if "programs" not in item.fixturenames]
    config.hook.pytest_deselected(items=native)
    items[:] = [item for item in items if item not in native]
    for reason, patterns in SKIPPED.items():
        for pattern in patterns:
            matching = [item for item in items if fnmatchcase(item.name, pattern)]
            if not matching:
                raise pytest.UsageError(f"{__file__} skips {pattern}, but no test has that name")
            for item in matching:
                item.add_marker(pytest.mark.skip(reason=reason))


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("skipped"):
        terminalreporter.line(f"{report.head_line}: {report.longrepr[2]}")
