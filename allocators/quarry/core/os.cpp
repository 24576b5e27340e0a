#include "os.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>

#include "settings.hpp"
#include "span.hpp"

namespace quarry {

void warn(const char* message) noexcept {
  for (const char* text : {"quarry: ", message, "\n"}) {
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
  }
}

void die(const char* reason) noexcept {
  warn(reason);
  std::abort();
}

namespace os {
namespace {

// MADV_COLD and MADV_POPULATE_WRITE, which older headers lack.
constexpr int kCold = 20;
constexpr int kPopulateWrite = 23;

constinit std::atomic<bool> prefault_refused{false};
constinit std::atomic<bool> locking{false};
// A thread's stack may be too small for a sample.
QUARRY_TABLE(samples) std::uint64_t samples[kMostYards][4 * kKiB / sizeof(std::uint64_t)]{};
constinit std::atomic<bool> sample_in_use[kMostYards]{};

class KeepErrno {
 public:
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

char* map_anywhere(std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

char* map_aligned(std::size_t size, std::size_t alignment) {
  // Recent kernels align a whole number of huge pages unasked.
  char* start = map_anywhere(size);
  if (start == nullptr || address(start) % alignment == 0) return start;
  munmap(start, size);
  char* padded = map_anywhere(size + alignment);
  if (padded == nullptr) return nullptr;
  start = align_down(padded + alignment, alignment);
  unmap({padded, start});
  unmap({start + size, padded + size + alignment});
  return start;
}

// A huge page spans one page of 8-byte table entries: up to 512 MiB, which is too coarse to use.
bool huge_pages_fit() { return page_size() * (page_size() / 8) <= kHugePage; }

std::size_t faults_of(int who) {
  const KeepErrno keep;
  rusage usage{};
  getrusage(who, &usage);
  return static_cast<std::size_t>(usage.ru_minflt);
}

std::uint64_t microseconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<std::uint64_t>(now.tv_sec * 1'000'000 + now.tv_nsec / 1000);
}

// A mapping that grows keeps its flags, so this one is never locked, whatever its size.
char* map_unlocked(std::size_t size) {
  char* page = map_anywhere(page_size());
  if (page == nullptr) return nullptr;
  munlock(page, page_size());
  char* start = remap({page, page + page_size()}, size, Move::kMay);
  if (start == nullptr) munmap(page, page_size());
  return start;
}

}  // namespace

std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

char* map(std::size_t size, Pages pages, std::size_t alignment) {
  const KeepErrno keep;
  char* start = map_aligned(size, alignment);
  if (start != nullptr) advise({start, start + size}, pages);
  return start;
}

char* map_table(std::size_t size) {
  const KeepErrno keep;
  char* start = was_locking() ? nullptr : map_anywhere(size);
  if (start == nullptr && (was_locking() || errno == EAGAIN)) start = map_unlocked(size);
  if (start != nullptr) madvise(start, size, MADV_NOHUGEPAGE);
  return start;
}

bool unmap(Range range) {
  const KeepErrno keep;
  return range.empty() || munmap(range.begin, range.size()) == 0;
}

char* remap(Range range, std::size_t size, Move move) {
  const KeepErrno keep;
  void* start = mremap(range.begin, range.size(), size, move == Move::kMay ? MREMAP_MAYMOVE : 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

bool check_locking(Range unused) {
  locking.store(!purge({unused.begin, unused.begin + page_size()}), std::memory_order_relaxed);
  return was_locking();
}

bool was_locking() { return locking.load(std::memory_order_relaxed); }

void advise(Range range, Pages pages) {
  if (range.empty()) return;
  const KeepErrno keep;
  const bool huge = huge_pages_setting == HugePages::kEarned
                        ? pages == Pages::kHuge
                        : huge_pages_setting == HugePages::kAlways;
  madvise(range.begin, range.size(), huge && huge_pages_fit() ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void prefault(Range range) {
  if (!uses(Idea::prefault) || range.empty()) return;
  if (prefault_refused.load(std::memory_order_relaxed)) return;
  const KeepErrno keep;
  if (madvise(range.begin, range.size(), kPopulateWrite) != 0 && errno != ENOMEM) {
    prefault_refused.store(true, std::memory_order_relaxed);
  }
}

bool fault_huge_page(char* start) {
  const std::size_t before = faults_of(RUSAGE_THREAD);
  volatile char* bytes = start;
  bytes[0] = 0;
  bytes[kHugePage - 1] = 0;
  return faults_of(RUSAGE_THREAD) - before == 1;
}

bool purge(Range range) {
  const KeepErrno keep;
  return range.empty() || madvise(range.begin, range.size(), MADV_DONTNEED) == 0;
}

// Advice about part of a huge page makes the kernel split it. Dropping the zeros here would race
// with the program's writes.
void split_huge_pages(Range range) {
  const KeepErrno keep;
  for (char* page = range.begin; page < range.end; page += kHugePage) {
    madvise(page, page_size(), kCold);
  }
}

// The kernel does the reading, because a block may hold a guard page. mincore cannot see inside a
// huge page, and systemd kills a filtered service that calls it.
bool is_written(char* start) {
  const KeepErrno keep;
  unsigned index = 0;
  while (sample_in_use[index].exchange(true, std::memory_order_acquire)) {
    index = (index + 1) % kMostYards;
  }
  auto& sample = samples[index];
  const iovec to{sample, sizeof sample};
  const iovec from{start, sizeof sample};
  const bool written =
      syscall(SYS_process_vm_readv, thread_id(), &to, 1L, &from, 1L, 0L) == sizeof sample &&
      std::ranges::any_of(sample, [](std::uint64_t word) { return word != 0; });
  sample_in_use[index].store(false, std::memory_order_release);
  return written;
}

bool is_resident(const char* page) {
  const std::size_t before = faults_of(RUSAGE_THREAD);
  static_cast<void>(*static_cast<const volatile char*>(page));
  return faults_of(RUSAGE_THREAD) == before;
}

std::size_t faults_of_process() { return faults_of(RUSAGE_SELF); }

void prepare_barrier() {
  const KeepErrno keep;
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

bool barrier() {
  const KeepErrno keep;
  return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

int thread_id() { return static_cast<int>(syscall(SYS_gettid)); }

unsigned core() {
  const KeepErrno keep;
  return static_cast<unsigned>(sched_getcpu());
}

bool has_exited(int thread) {
  const KeepErrno keep;
  return syscall(SYS_tgkill, getpid(), thread, 0) != 0 && errno == ESRCH;
}

// Yielding does nothing for a thread of lower priority. nanosleep could cancel this one.
void let_others_run(unsigned attempt) {
  const KeepErrno keep;
  constexpr timespec kNap{.tv_sec = 0, .tv_nsec = 50'000};
  meter::begin(meter::Activity::kWaiting);
  if (attempt < 100) {
    sched_yield();
  } else {
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &kNap, nullptr);
  }
  meter::end(meter::Activity::kWaiting);
}

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

std::uint64_t microseconds() { return microseconds_on(CLOCK_MONOTONIC); }

std::uint64_t coarse_milliseconds() { return microseconds_on(CLOCK_MONOTONIC_COARSE) / 1000; }

}  // namespace os
}  // namespace quarry
