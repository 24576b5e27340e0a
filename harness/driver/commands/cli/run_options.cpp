#include "harness/driver/commands/cli/run_options.hpp"

#include <fmt/format.h>

#include "harness/driver/base/text.hpp"
#include "harness/driver/judge/summarise.hpp"
#include "harness/driver/measure/rounds.hpp"
#include "harness/driver/measure/shards.hpp"
#include "harness/driver/output/render.hpp"
#include "harness/driver/output/result_output.hpp"

namespace alloclab {
namespace {

void resume_from(const fs::path& path, Result& plan, Measuring& how) {
  Result earlier = load_result(path);
  const auto same_case = [](const Case& one, const Case& other) {
    return case_key(one) == case_key(other) && one.spec == other.spec && one.preset == other.preset;
  };
  // The earlier run took out those that proved inapplicable.
  std::erase_if(plan.cases, [&](const Case& planned) {
    return planned.is_by_default && std::ranges::none_of(earlier.cases, [&](const Case& each) {
             return each.spec == planned.spec && same_case(each, planned);
           });
  });
  std::vector<std::string> obstacles = obstacles_to_resuming(earlier, plan);
  if (earlier.plan == plan.plan && !std::ranges::equal(earlier.cases, plan.cases, same_case))
    obstacles.emplace_back("it holds other cases than this command asks for");
  if (earlier.tuning) obstacles = {"it holds a search, which only `alloclab tune` can go on with"};
  require_resumable(path, obstacles);
  // A finished run stays finished, even if its number of rounds was left to the clock.
  if (!earlier.partial && !earlier.planned_rounds) {
    for (const Case& measured : earlier.cases)
      earlier.planned_rounds = std::max(earlier.planned_rounds.value_or(1), measured.rounds());
  }
  plan = earlier;
  how.when_prepared = [earlier, path](const Result& now) {
    require_resumable(path, changed_files(earlier, now));
  };
}

}  // namespace

std::optional<fs::path> find_run_to_resume(const fs::path& output) {
  if (output.empty()) throw UsageError("--resume needs the result file: add -o FILE");
  for (const char* suffix : {"", ".partial"}) allow_replacing(output.string() + suffix);
  return ResultOutput::find_progress(output);
}

std::vector<std::string> obstacles_to_resuming(const Result& earlier, const Result& plan) {
  Machine then = earlier.machines.front();
  Machine now = plan.machines.front();
  std::vector<std::string> obstacles = machine_differences(then, now);
  if (earlier.plan != plan.plan)
    obstacles.emplace_back("it holds other cases, rounds or seed than this command asks for");
  if (then["commit"] != now["commit"])
    obstacles.emplace_back("it was measured by another commit of alloclab");
  return obstacles;
}

void require_resumable(const fs::path& path, const std::vector<std::string>& obstacles) {
  if (obstacles.empty()) return;
  throw UsageError(fmt::format("cannot resume {}: {}. Run without --resume to start again",
                               path.string(), join(obstacles, "; ")));
}

void protect_inputs_of(const Result& plan) {
  const Installation installation = Installation::own();
  for (const Case& planned : plan.cases) {
    if (const auto words = planned.options.find("command"); words != planned.options.end()) {
      for (const std::string& word : words->second) protect_input(installation.expand(word));
    }
  }
}

void measure(Result& result, const Measuring& how) {
  protect_inputs_of(result);
  ResultOutput output(how.output, how.resuming);
  catch_interrupts();
  result.partial = true;
  {
    Bench bench(Installation::own(), result.seed, result.timeout_seconds);
    Progress progress;
    // An interrupt here has nothing to keep, and ends the program.
    Samplers samplers = prepare_samplers({&bench}, result.cases, progress);
    if (how.when_prepared) how.when_prepared(result);
    try {
      const StoppingRule planned = until_planned(result);
      const auto save_and_go_on = [&] {
        bench.require_files_unchanged();
        output.checkpoint(result);
        return planned();
      };
      take_rounds(result, samplers, save_and_go_on, progress);
      result.partial = false;
    } catch (const Interrupted&) {
      progress.say(
          "Interrupted. The finished rounds are kept; with -o, --resume goes on from them.");
    }
  }
  output.finish(result);
}

int exit_status_of(const Result& result) {
  if (result.partial) return 130;
  return result.any_failed() ? 1 : 0;
}

void declare_presets_option(Options& options, std::vector<std::string>& files) {
  options.list("--presets", files, "A TOML file whose [presets.NAME] can be named as allocators");
}

void declare_work_options(Options& options, Request& request, const std::string& usual_timeout) {
  declare_presets_option(options, request.preset_files);
  options.list("-p,--param", request.params, "KEY=V1,V2: values of a parameter to try");
  options.text("--input", request.input, "A file of your own for the workload");
  options.integer("--seed", request.seed, 0, 1'000'000'000'000'000,
                  "Seeds the work and the order of cases (default 1)");
  options.choice("--thp", request.thp, {"default", "off"},
                 "off disables huge pages in the measured process");
  options.real("--timeout", request.timeout_seconds, 0.001, 1e6,
               "Seconds that one sample may take (default: " + usual_timeout + ")");
}

void RunOptions::declare(Options& options) {
  options.list("-a,--allocator", request.allocators,
               "[LABEL=]BASE[+prefix|+usable][+LEDGER][@NAME=VALUE]...; the first is the reference "
               "(default: all that are installed)");
  options.integer("--rounds", request.rounds, 1, kMostRounds,
                  "Samples of each case (default: what fits in 5 s, from 7 to 201)");
  options.text("-o,--output", request.output, "The result file to write");
  declare_work_options(options, request);
  options.text("--shard", shard, "I/N: run only part I of N, for `merge` to join");
  options.flag("--resume", resume,
               "Go on from the rounds that an interrupted run left in the result file");
}

int RunOptions::run(const Options& options) const {
  Result result = make_plan(request, Installation::own());
  result.command = options.command_line();
  if (!shard.empty()) keep_shard(result, parse_shard(shard));
  Measuring how{request.output, resume};
  if (resume) {
    if (const auto progress = find_run_to_resume(request.output))
      resume_from(*progress, result, how);
  }
  measure(result, how);
  fmt::print("{}", render_table(result));
  return exit_status_of(result);
}

VerdictOptions::VerdictOptions(Options& options) {
  options.percent("--threshold", criteria.ratio,
                  "Percent by which a time or a rate may get worse (default 3)");
  options.percent("--count-threshold", criteria.count,
                  "Percent by which faults and peak memory may rise (default 5)");
  options.list("--metric", criteria.named,
               "A metric to judge, such as p999_ns, in place of those that the work declares");
  options.text("--markdown", markdown_path,
               "A file to add the report to, such as $GITHUB_STEP_SUMMARY");
  options.parse();
  if (!markdown_path.empty()) require_appendable(markdown_path);
}

}  // namespace alloclab
