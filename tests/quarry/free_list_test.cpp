#include "core/free_list.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace quarry {
namespace {

RC_GTEST_PROP(QuarryFreeList, CountsOnlyTheBlocksThatWerePushed,
              (const std::vector<bool>& pushes)) {
  constexpr std::size_t kSize = 16;
  constexpr std::size_t kLent = 20;
  alignas(kSize) std::array<char, 300 * kSize> memory{};
  char* unused = memory.data() + kLent * kSize;
  FreeList list = FreeList::of_all({memory.data(), unused}, kSize);
  std::vector<void*> model;
  for (char* block = unused; block != memory.data();) model.push_back(block -= kSize);
  std::int32_t counted = 0;
  for (const bool push : pushes) {
    if (push) {
      list.push_counted(model.emplace_back(std::exchange(unused, unused + kSize)));
      ++counted;
    } else {
      RC_ASSERT(address(list.pop()) == (model.empty() ? 0 : address(model.back())));
      if (!model.empty()) model.pop_back();
      counted = std::max(counted - 1, 0);
    }
    RC_ASSERT(list.counted() == counted);
    RC_ASSERT(list.empty() == model.empty());
  }
}

}  // namespace
}  // namespace quarry
