#include <fmt/format.h>

#include "harness/driver/commands/cli/program_options.hpp"
#include "harness/driver/commands/cli/run_options.hpp"
#include "harness/driver/judge/summarise.hpp"
#include "harness/driver/judge/tune/knobs.hpp"
#include "harness/driver/judge/tune/search.hpp"
#include "harness/driver/judge/tune/standings.hpp"
#include "harness/driver/output/render.hpp"
#include "harness/driver/output/result_output.hpp"

namespace alloclab {
namespace {

void search_and_save(Result& result, const tune::Wishes& wishes, const fs::path& path,
                     bool resume) {
  const std::optional<fs::path> progress_path = resume ? find_run_to_resume(path) : std::nullopt;
  protect_inputs_of(result);
  ResultOutput output(path, resume);
  catch_interrupts();
  result.partial = true;
  {
    Bench bench(Installation::own(), result.seed, result.timeout_seconds);
    Progress progress;
    tune::Search search(result, wishes, bench, progress);
    if (progress_path) {
      const Result earlier = load_result(*progress_path);
      require_resumable(*progress_path, obstacles_to_resuming(earlier, result));
      require_resumable(*progress_path, search.go_on_from(earlier));
    }
    try {
      search.run([&] {
        bench.require_files_unchanged();
        output.checkpoint(result);
      });
      result.partial = false;
    } catch (const Interrupted&) {
      progress.say("Interrupted. The search so far is kept; with -o, --resume goes on from it.");
    }
  }
  output.finish(result);
}

int tune_program(Options& options) {
  Request request;
  tune::Wishes wishes;
  std::optional<double> budget;
  std::vector<std::string> settings;
  bool only_own = false;
  bool resume = false;
  options.text("--goal", wishes.goal,
               "What to improve: time, memory, idle or any metric (default: time, or the rate "
               "that a load reports)");
  options.real("--budget", budget, 0.001, 1e6,
               "Seconds that the whole search may take (default 60)");
  options.percent("--bound", wishes.bound,
                  "Percent by which a winner may be worse in peak memory, or in time if the goal "
                  "is memory (default 10)");
  options.list("--setting", settings, "NAME=V1,V2: values of an environment variable to try");
  options.flag("--only-settings", only_own, "Try only those of --setting, and not the known ones");
  options.list("-a,--allocator", request.allocators,
               "An allocator to search; the first is the reference (default: all that are "
               "installed, against the program as it is)");
  options.integer("--rounds", request.rounds, 6, kMostRounds,
                  "Fresh rounds that confirm the winner (default: 15 to 100, as the noise needs)");
  options.text("-o,--output", request.output, "The result file to write");
  options.flag("--resume", resume, "Go on with the interrupted search in the result file");
  ProgramOptions program(options);
  options.program(program.command);
  declare_work_options(options, request,
                       "5 times the program's own and at least 5 while settings race; otherwise "
                       "50 times and at least 30");
  options.parse();

  program.apply_to(request);
  wishes.budget_seconds = budget.value_or(wishes.budget_seconds);
  wishes.own_knobs = tune::parse_knobs(settings);
  wishes.adds_known = !only_own;
  Result result = make_plan(request, Installation::own());
  result.command = options.command_line();
  search_and_save(result, wishes, request.output, resume);
  fmt::print("{}", render_table(result));
  if (result.partial) return exit_status_of(result);
  // Candidates that fail are part of a search. It has failed only if it lost its reference.
  return result.tuning && tune::has_reference(*result.tuning) ? 0 : 1;
}

const Registered<Command> kTuneCommand(
    {"tune", "Search allocators and their settings for the best on your program or server",
     "alloclab tune -- perl script.pl\n"
     "alloclab tune --goal memory --budget 300 -o tuned.json -- python3 script.py\n"
     "alloclab tune -a ./libmine.so --setting MINE_CACHE=16,64,256 -- ./program\n"
     "alloclab tune --goal idle --idle 2 --load 'sh load.sh $ALLOCLAB_PORT' -- ./server {port}",
     tune_program});

}  // namespace
}  // namespace alloclab
