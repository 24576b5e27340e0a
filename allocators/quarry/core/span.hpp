// What the page heap is asked for, and what it hands out.
#pragma once

#include "config.hpp"

namespace quarry {

/// The terms on which a span was handed out.
enum class Lease : std::uint8_t {
  /// Narrow blocks, in the packed zone.
  kPacked,
  /// Wide blocks, in the packed zone's small allowance for them.
  kGuest,
  /// Wide blocks, in the loose zone.
  kLoose,
  /// A block in the loose zone that is larger than any freed before it. Nothing suggests that its
  /// like will be wanted again, so it gets fresh pages and gives them back when it is freed.
  kOneOff,
  /// A mapping of its own, which a loose zone only keeps account of.
  kMapped,
};

/// A large block's label has room for this many.
inline constexpr unsigned kMostYards = 64;

struct Span : Range {
  Lease lease = Lease::kPacked;
  /// The number of the yard that it came from.
  std::uint8_t yard = 0;
  /// The room that one block takes, if the span is a run.
  std::size_t block_size = 0;
};

/// Why a span comes back.
enum class Cause : std::uint8_t {
  kUnused,
  /// A large block that the program has freed, which suggests that it will ask for its like again.
  kFreed,
  /// A run that frees of one kind or the other have emptied. See `Surges`.
  kOrderly,
  kScattered,
};

struct Request {
  std::size_t size = 0;
  /// A span this small will do if it saves committing more memory.
  std::size_t least = size;
  std::size_t alignment = kGranule;
  /// The room that one block takes, if the span is for a run.
  std::size_t block_size = 0;
  /// Bytes that the program is known to have asked for since this caller's last request.
  std::size_t demand = 0;
  /// Whether the span is a single block for the program.
  bool is_block = false;

  std::size_t largest_block() const { return block_size != 0 ? block_size : size; }
};

/// Where the heap's bytes are.
struct Totals {
  std::size_t in_spans = 0;
  /// The part of those that is free blocks.
  std::size_t free_in_runs = 0;
  /// Free, and taken to be resident.
  std::size_t idle = 0;
  std::size_t in_mappings = 0;
  std::size_t mappings = 0;
};

/// An empty grant means that memory ran out.
struct Grant : Span {
  /// Bytes from here to the end are zero.
  char* zero_from = nullptr;
  /// The bytes before that are unlikely to be resident, so writing zeros would waste memory.
  bool thin = false;
  /// Whether the yard had to take fresh memory.
  bool grew = false;
};

}  // namespace quarry
