// Blocks that have a mapping to themselves: very large ones, and one-offs that outgrew their place.
#pragma once

#include "span.hpp"

namespace quarry::mapping {

enum class Fill { kAny, kZero };

/// The block is zero. Null on failure.
void* allocate(std::size_t size, std::size_t alignment, Fill fill);
Span span_of(void* block);
void erase_labels(char* block);
/// For the yard, once it has closed its account of the block.
void unmap(Range block);

// These move pages rather than bytes, so untouched pages stay so. Null on failure, with the block
// intact.
void* resize(void* block, std::size_t size);
void* grow_out_of_span(Span span, std::size_t size);

}  // namespace quarry::mapping
