#pragma once

#include <functional>
#include <string>

#include "harness/driver/commands/cli/command.hpp"
#include "harness/driver/judge/gate/judgement.hpp"
#include "harness/driver/measure/plan.hpp"

namespace alloclab {

struct Measuring {
  fs::path output{};  // empty: keep no file
  bool resuming = false;
  // Sees the cases once their libraries and inputs are known, before the first round.
  std::function<void(const Result&)> when_prepared{};
};

// Takes a plan, or a partial result, to a summarised and saved one. After Ctrl-C it is partial.
void measure(Result& result, const Measuring& how);

// For --resume: the file in which an earlier run into `output` left its rounds, if any.
std::optional<fs::path> find_run_to_resume(const fs::path& output);
// Rounds from another machine, commit or plan must never be pooled with new ones.
std::vector<std::string> obstacles_to_resuming(const Result& earlier, const Result& plan);
// Throws UsageError if there is any obstacle.
void require_resumable(const fs::path& path, const std::vector<std::string>& obstacles);

// Keeps outputs off a program's arguments, even those that it writes itself.
void protect_inputs_of(const Result& plan);

// 0, 1 if a case failed, or 130 if the run was interrupted.
int exit_status_of(const Result& result);

void declare_presets_option(Options& options, std::vector<std::string>& files);
// --presets, -p, --input, --seed, --thp and --timeout.
void declare_work_options(Options& options, Request& request,
                          const std::string& usual_timeout = "50 times glibc's, at least 30");

// What `run` and the commands built on it share.
struct RunOptions {
  Request request;
  std::string shard;
  bool resume = false;

  // The work options, and -a, --rounds, -o, --shard and --resume.
  void declare(Options& options);

  // Plans, measures, saves, prints the table, and returns the exit status.
  int run(const Options& options) const;
};

// What `gate` and `compare` share.
struct VerdictOptions {
  Criteria criteria;
  std::string markdown_path;

  // Declares its options and parses them all.
  explicit VerdictOptions(Options& options);
};

}  // namespace alloclab
