#include <fmt/format.h>

#include <algorithm>

#include "harness/driver/commands/cli/program_options.hpp"
#include "harness/driver/commands/cli/run_options.hpp"
#include "harness/driver/judge/gate/gate.hpp"
#include "harness/driver/output/render.hpp"
#include "harness/driver/output/result_output.hpp"

namespace alloclab {
namespace {

int gate_candidate(Options& options) {
  std::string base;
  std::string candidate;
  std::optional<double> budget;
  Request request;
  options.list(
      "WORKLOAD", request.targets,
      "Workloads, experiments or TOML files (default: import, query, cold-read and reuse)");
  options.text("--base", base, "An allocator spec, or an alloclab build folder");
  options.require("--base");
  options.text("--candidate", candidate, "What should be no worse: another of the same kind");
  options.require("--candidate");
  options.real("--budget", budget, 0.001, 1e6,
               "Seconds after which sampling ends (default: 60, or 10 a case if that is more)");
  options.list("-a,--allocator", request.allocators,
               "For build folders: an allocator to run in both (default: alloclab's own, "
               "and all that an experiment names)");
  options.text("-o,--output", request.output, "A result file to keep the samples in");
  bool latency = false;
  options.flag("--latency", latency, "Time every call to the heap, and judge the tail");
  declare_work_options(options, request);
  ProgramOptions program(options);
  if (std::ranges::count(options.command_line(), "--") != 0) options.program(program.command);
  const VerdictOptions verdicts(options);

  program.apply_to(request);
  if (request.targets.empty()) {
    for (const std::string workload : {"import", "query", "cold-read", "reuse"}) {
      if (build_lacks_workload(base, workload)) {
        fmt::print(stderr, "Left out {}: the base build has no such workload.\n", workload);
      } else {
        request.targets.push_back(workload);
      }
    }
  }
  if (latency) request.options["latency"] = {"on"};
  const auto sides = plan_sides(base, candidate, request);
  for (const Side& side : sides) protect_inputs_of(side.plan);
  ResultOutput output(request.output, false);

  GateReport report{fmt::format("{} against {}", candidate, base)};
  Result samples = gate_sides(sides, verdicts.criteria, budget, report);
  samples.command = options.command_line();
  output.finish(samples);
  return deliver_verdicts(report, verdicts.markdown_path);
}

const Registered<Command> kGateCommand(
    {"gate", "Measure a candidate against a base, and fail if it has regressed",
     "alloclab gate --base ./old.so --candidate ./new.so\n"
     "alloclab gate --base old/build --candidate build import micro --threshold 5\n"
     "alloclab gate --base glibc --candidate jemalloc -- python3 script.py",
     gate_candidate});

}  // namespace
}  // namespace alloclab
