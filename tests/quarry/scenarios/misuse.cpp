// Each variant of a misuse runs in a child, which must say what went wrong and abort.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <initializer_list>
#include <latch>
#include <thread>
#include <vector>

#include "scenario.hpp"

namespace {

template <typename Misuse>
void in_a_child(Misuse misuse) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    misuse();
    _exit(0);
  }
  int status = 0;
  EXPECT(waitpid(child, &status, 0) == child);
  dprintf(STDOUT_FILENO, "ended by %d\n", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

// These find a cache with room, one that the first free fills, one that it shuts, and a shut one.
constexpr std::size_t kFreedBefore[] = {0,  1,  3,  4,  5,   11,  12,  13,
                                        62, 63, 64, 65, 127, 128, 129, 300};

std::vector<void*> some_blocks(std::size_t count) {
  std::vector<void*> blocks(Scenario::argument > kMiB ? 1 + count % 3 : count);
  for (void*& block : blocks) block = malloc(Scenario::argument);
  return blocks;
}

void free_the_last_twice(const std::vector<void*>& blocks) {
  for (void* block : blocks) free(block);
  free(blocks.back());
}

SCENARIO(double_free) {
  for (const std::size_t before : kFreedBefore) {
    in_a_child([=] { free_the_last_twice(some_blocks(before + 1)); });
    in_a_child([=] {
      const std::vector<void*> blocks = some_blocks(before + 1);
      some_blocks(2);  // These keep the last run from emptying.
      free_the_last_twice(blocks);
    });
  }
}

// The child of a grown heap gets a new one, so its parent's blocks are another heap's.
SCENARIO(double_free_of_an_inherited_block) {
  Chain().add(kMiB, 100);
  for (const std::size_t before : kFreedBefore) {
    const std::vector<void*> blocks = some_blocks(before + 1);
    in_a_child([&] {
      some_blocks(1);
      free_the_last_twice(blocks);
    });
  }
}

SCENARIO(double_free_of_another_threads_block) {
  for (const std::size_t before : kFreedBefore) {
    // The thread that frees has never allocated, and the owner is blocked.
    in_a_child([=] {
      const std::vector<void*> blocks = some_blocks(before + 1);
      std::thread([&] { free_the_last_twice(blocks); }).join();
    });
    // The owner has exited.
    in_a_child([=] {
      std::vector<void*> blocks;
      std::thread([&] { blocks = some_blocks(before + 1); }).join();
      free_the_last_twice(blocks);
    });
  }
}

SCENARIO(free_of_a_stray_pointer) {
  alignas(4096) static char global[64];
  char local[64];
  char* large = static_cast<char*>(filled_block(Scenario::argument));
  void* mapped = mmap(nullptr, kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  // Small blocks once lay where the large one below now does.
  const auto inside_a_former_run = [] {
    Chain chain;
    chain.add(kMiB, 100);
    chain.free_all();
    char* block = static_cast<char*>(malloc(100'000));
    free(opaque(block + 50 * kKiB));
  };
  in_a_child(inside_a_former_run);
  for (void* stray : std::initializer_list<void*>{global, local, mapped, large + 16, large + kKiB,
                                                  large + 64 * kKiB}) {
    in_a_child([=] { free(opaque(stray)); });
    in_a_child([=] { opaque(realloc(opaque(stray), 10)); });
  }
}

SCENARIO(overflow_into_a_freed_block) {
  for (const std::size_t before : {1, 200}) {
    for (const int filler : {0x00, 0x41, 0xff}) {
      for (const std::size_t length : {1, 4, 8}) {
        in_a_child([=] {
          const std::vector<void*> blocks = some_blocks(2 * before + 2);
          for (std::size_t index = 0; index < blocks.size(); index += 2) free(blocks[index]);
          std::memset(blocks[blocks.size() - 2], filler, length);
          for (std::size_t count = 0; count < 4 * blocks.size(); ++count) {
            opaque(malloc(Scenario::argument));
          }
        });
      }
    }
  }
}

}  // namespace
