// Everything that Quarry asks of the kernel. No function here changes errno, opens a file, or makes
// a call that systemd's filter for services or Docker's default one forbids.
#pragma once

#include "config.hpp"
#include "meter.hpp"

namespace quarry::os {

enum class Pages { kSmall, kHuge };
enum class Move { kNever, kMay };

std::size_t page_size();

// Mappings. Sizes are whole numbers of pages, and null means failure.

char* map(std::size_t size, Pages pages, std::size_t alignment = 1);
/// For a sparse table, which stays on small pages and out of what `mlockall` locks.
char* map_table(std::size_t size);
bool unmap(Range range);
/// On failure `range` is intact. Recent kernels pick a place that keeps huge pages whole.
char* remap(Range range, std::size_t size, Move move);
/// Whether `mlockall` applies to this unused mapping, and so probably to the next.
bool check_locking(Range unused);
bool was_locking();

// Pages.

/// Chooses what later faults get. Huge pages that are already there stay.
void advise(Range range, Pages pages);
/// Faults pages in with one call. Where the kernel refuses, they fault when they are first used.
void prefault(Range range);
/// Faults in the first and last byte of an unused huge page; true if that took only one fault.
bool fault_huge_page(char* start);
/// Gives pages back but keeps their addresses. If this succeeds they next read as zero.
bool purge(Range range);
/// Splits huge pages that are in use. From Linux 6.12, that frees their parts that are all zeros.
void split_huge_pages(Range range);

// Evidence.

/// Whether the 4 KiB at `start` hold anything but zeros. The program may be writing to them, or
/// have protected them. One thread in each yard may ask at a time.
bool is_written(char* start);
/// For free memory. A page that was asked about before counts as resident.
bool is_resident(const char* page);
std::size_t faults_of_process();

// Threads.

/// Cheap only while the process has one thread.
void prepare_barrier();
/// Makes every other thread pass a memory barrier. False where the kernel cannot.
bool barrier();
int thread_id();
/// The core that this thread was on a moment ago.
unsigned core();
bool has_exited(int thread);
void let_others_run(unsigned attempt);
void relax();

/// Tries for about as long as a few cache misses take, which is far less than a system call.
template <typename Attempt>
bool spin_briefly(Attempt attempt) {
  if (attempt()) return true;
  meter::begin(meter::Activity::kWaiting);
  int left = 64;
  for (; left != 0 && !attempt(); --left) relax();
  meter::end(meter::Activity::kWaiting);
  return left != 0;
}

std::uint64_t microseconds();
std::uint64_t coarse_milliseconds();

}  // namespace quarry::os
