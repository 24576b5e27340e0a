#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/driver/model/parameters.hpp"
#include "harness/driver/model/result.hpp"

namespace alloclab {

inline constexpr std::int64_t kMostRounds = 100'000;

// Workloads x parameters x allocators, as typed.
struct Block {
  std::vector<std::string> workloads;
  std::vector<std::string> allocators;  // empty: those that are installed and fit
  Sweep params;
  Sweep options;
  std::string input;
  bool thp_off = false;
  std::string group;
  std::string compare;
  std::vector<std::string> versus;
  bool opens_with_worst = false;
};

struct Experiment {
  std::string name;  // empty for workloads named on the command line
  fs::path folder;   // what relative paths in the file start from
  std::string question;
  std::optional<std::size_t> rounds;
  std::optional<std::uint64_t> seed;
  std::optional<double> timeout_seconds;
  std::vector<std::string> optional;  // bases to skip where they are not installed
  ByName<Preset> presets;
  std::vector<Block> blocks;
};

// Throws UsageError, naming the line, on anything that docs/reference/experiments.md forbids.
Experiment load_experiment(const fs::path& path, bool needs_workloads = true);
// The presets of experiment files, or of files that hold nothing else.
ByName<Preset> load_presets(const std::vector<std::string>& paths);

// The experiments that come with alloclab, by name.
ByName<fs::path> bundled_experiments(const Installation& installation);

}  // namespace alloclab
