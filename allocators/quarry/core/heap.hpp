// One thread's caches and runs. A heap outlives its thread, and the next adopts it.
#pragma once

#include <utility>

#include "gate.hpp"
#include "inbox.hpp"
#include "outboxes.hpp"
#include "policy/cache_limits.hpp"
#include "room.hpp"
#include "run.hpp"

namespace quarry {

/// An array for each, at the start of a heap, so that an instruction can index it with no
/// arithmetic.
struct Caches {
  constexpr explicit Caches(std::uint32_t id) : own_label_(Label::in_run(0, id, 0)) {
    for (unsigned size_class = 1; size_class <= kLastClass; ++size_class) {
      if (class_size(size_class) % kCacheLine != 0) owner_masks_[size_class] = Label::kOwnerMask;
    }
  }

  /// Freed blocks, which are counted and may be any heap's, on top of blocks that the current run
  /// has lent. Their runs take them all to be in use.
  FreeList caches_[kKinds]{};
  Room rooms_[kKinds]{};
  std::uint32_t owner_masks_[kKinds]{};
  Label own_label_;
};

/// Only the thread that holds a heap may call its member functions: its own while inside the gate,
/// or whichever has claimed it while it rests.
class Heap : Caches, public Gate {
 public:
  /// The caller holds it, and its gate is closed.
  constexpr explicit Heap(std::uint32_t id) : Caches(id), id_(id) {}

  /// Null means that `allocate` must be called.
  void* try_allocate(std::size_t size_class) { return caches_[size_class].pop(); }

  /// Whether a block is another heap's and shares cache lines with its neighbours. Reusing it here
  /// would have two threads write to one line for as long as they both run.
  bool must_go_home(Label label, std::size_t kind) const {
    return label.differs_from(own_label_, owner_masks_[kind]);
  }

  /// `kind` is the label's, or 0. False means that `deallocate` must be called. Otherwise this ends
  /// by calling `done` or by leaving the gate, so that its rare calls can be tail calls.
  template <typename Done>
  bool try_deallocate(void* block, Label label, std::size_t kind, bool goes_home, Done done) {
    if (const Room room = rooms_[kind]; !goes_home && room.has_place_in(caches_[kind])) [[likely]] {
      caches_[kind].push_counted(block);
      done();
    } else if (room.is_shut_over(label)) [[likely]] {
      Run* run = Run::of(block, label);
      run->push(block) ? refile_and_leave(run) : done();
    } else if ((goes_home || room.is_shut()) && unreported_stock_ < report_at_) {
      post_and_leave(block, label);
    } else {
      return false;
    }
    return true;
  }

  /// Null means that memory ran out.
  void* allocate(unsigned size_class);
  /// Leaves a block untouched if it has never been used.
  void* allocate_zeroed(unsigned size_class, std::size_t size);
  void deallocate(void* block, Label label);
  /// Returns the heap that the block went to.
  static Heap& deallocate_without_heap(void* block, Label label);
  void verify();

  /// The bytes of runs taken up and of blocks sent since this last returned any, in growing
  /// batches.
  std::size_t take_stock_to_report() {
    if (unreported_stock_ < report_at_) return 0;
    report_at_ = std::clamp(2 * report_at_, kFirstReport, kLargestReport);
    return std::exchange(unreported_stock_, 0);
  }

  /// The bytes of new runs since the last call, which its thread makes as it exits.
  std::size_t close_account() { return std::exchange(taken_by_thread_, 0); }

  // Any thread may ask these.
  std::uint32_t id() const { return id_; }
  /// As of the last time that the heap was parked.
  std::size_t partial_runs() const { return parked_runs_.load(std::memory_order_relaxed); }
  std::size_t unread_bytes() const { return inbox_bytes_.load(std::memory_order_relaxed); }

  // heap_resting.cpp
  /// Leaves no block cached and no run current, so that every run goes back once it is empty.
  void empty_out();
  /// Lets go of a resting heap, for any thread to claim.
  void park();
  bool try_claim() { return inbox_.try_claim(); }
  void wake();
  Run* donate_run(unsigned size_class, Heap& taker);
  bool hollow_out();
  std::size_t free_bytes_in_runs() const;

  /// The roster's note of a thread that adopted this heap while it was exiting.
  std::atomic<int> exiting_thread{0};

 private:
  /// What the fast paths do not need.
  struct Stock {
    RunQueue partial;
    /// Bytes taken for runs so far, which sets the length of the next.
    std::uint32_t taken = 0;
    /// Whether frees had reached other runs before they emptied the last one.
    bool last_was_overtaken = false;
  };

  static constexpr std::size_t kFirstReport = 16 * kKiB;
  static constexpr std::size_t kLargestReport = 512 * kKiB;

  bool owns(Label label) const { return label.owner() == id_; }
  void open_cache(std::size_t size_class) {
    if (uses(Idea::cache)) rooms_[size_class] = Room::open(limits_.of(size_class));
  }

  // heap.cpp
  /// Null means that memory ran out.
  Run* run_with_room(unsigned size_class);
  Run* next_run(unsigned size_class);
  Run* new_run(unsigned size_class, std::size_t demand);
  void keep_partial(Run* run);
  /// Null if there is none.
  Run* take_partial(unsigned size_class);
  void refile(Run* run);
  void give_back(Run* run);
  bool was_freed_scattered(const Run* partial);
  void refile_and_leave(Run* run);
  [[gnu::always_inline]] void route(void* block, Label label) {
    if (!owns(label)) [[unlikely]] {
      return post(block, label);
    }
    if (Run* run = Run::of(block, label); run->push(block)) refile(run);
  }
  void shut(unsigned size_class);
  /// Gives up every cached block and empty run.
  void tidy();

  // heap_mail.cpp
  void post(void* block, Label label);
  void post_and_leave(void* block, Label label);
  Outbox& empty_outbox_for(void* block, Label label);
  void send(Outbox& outbox);
  void send_all();
  void receive(FreeList carriers);
  void collect();
  static void deliver(Parcel parcel, Heap& to);

  Run* current_[kLastClass + 1]{};
  CacheLimits limits_ = kFirstCacheLimits;
  Stock stocks_[kLastClass + 1]{};
  std::uint32_t id_;
  std::size_t partial_runs_ = 0;
  std::size_t scattered_for_ = 0;
  std::size_t taken_since_tidy_ = 0;
  std::size_t taken_by_thread_ = 0;
  std::size_t unreported_stock_ = 0;
  std::size_t report_at_ = 0;
  /// A bit for each class that has gained a partly used run since the heap was last parked.
  std::uint64_t classes_to_offer_[kLastClass / 64 + 1]{};
  std::size_t unsent_bytes_ = 0;
  Outboxes outboxes_;

  // Other threads use the rest.
  alignas(kCacheLine) Inbox inbox_;
  std::atomic<std::size_t> inbox_bytes_{0};
  std::atomic<std::size_t> parked_runs_{0};
};

static_assert(sizeof(Heap) <= kMaxNarrowBlock);

}  // namespace quarry
