#include <cstring>
#include <optional>

#include "harness/probes/worker/bound_malloc.hpp"
#include "harness/probes/worker/description.hpp"
#include "harness/probes/worker/hardware_counters.hpp"
#include "harness/probes/worker/job.hpp"
#include "harness/probes/worker/measured_run.hpp"
#include "harness/probes/worker/report.hpp"
#include "workloads/support/process_memory.hpp"

namespace alloclab {
namespace {

std::optional<std::size_t> huge_page_bytes() {
  const MemoryFile now("/proc/self/smaps_rollup");
  const auto transparent = now.bytes("AnonHugePages:");
  if (!transparent) return std::nullopt;
  return *transparent + now.bytes("Private_Hugetlb:").value_or(0);
}

// Fills a heap of some tens of MiB, and says how much of it is in huge pages. One is proof enough,
// and clearing the pages is nearly all of the cost, so it looks after the first touch too.
void report_huge_pages() {
  constexpr std::size_t kLarge = 8 << 20;
  constexpr std::size_t kSmall = 48 << 10;
  auto* large = static_cast<char*>(BoundMalloc::malloc(kLarge));
  if (large != nullptr) large[kLarge / 2] = 1;
  if (huge_page_bytes() == 0U) {
    if (large != nullptr) std::memset(large, 1, kLarge);
    for (int count = 0; count < 512; ++count) {
      if (void* block = BoundMalloc::malloc(kSmall)) std::memset(block, 1, kSmall);
    }
  }
  if (const auto bytes = huge_page_bytes()) report("metric huge_page_bytes %zu", *bytes);
}

}  // namespace
}  // namespace alloclab

int main(int count, char** arguments) {
  using namespace alloclab;
  const Job job(count, arguments);
  bind_malloc(job["symbols"]);

  if (!job["describe"].empty()) {
    report_description();
  } else if (const std::string_view name = job["workload"]; name.empty()) {
    report_provider_in_full();
    if (!job["huge"].empty()) report_huge_pages();
    if (HardwareCounters().open()) report("counters available");
  } else if (const Workload* workload = Registered<Workload>::find(name)) {
    MeasuredRun(job, *workload).measure();
  } else {
    fail("this build has no workload %s", name.data());
  }
  finish_report();
}
