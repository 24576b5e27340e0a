#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/driver/base/text.hpp"
#include "harness/driver/output/render.hpp"
#include "harness/driver/output/render_explanation.hpp"
#include "harness/driver/output/render_tuning.hpp"
#include "harness/driver/output/table.hpp"
#include "harness/driver/subjects/subject.hpp"

namespace alloclab {
namespace {

// What is shown for a group, before it is laid out as text or Markdown.
struct GroupView {
  std::string title;
  Table table;
  std::vector<std::string> remarks;
};

std::string ratio_cell(const ByName<ByName<Estimate>>& ratios, const std::string& name,
                       const Metric& metric) {
  const auto found = ratios.find(name);
  return found == ratios.end() || !found->second.contains(metric.name)
             ? "-"
             : format_ratio(found->second.at(metric.name));
}

std::string notes_cell(const Case& measured) {
  std::vector<std::string> notes = measured.notes;
  if (!measured.ranked()) notes.emplace_back("floor, not ranked");
  if (!measured.stack.empty() && measured.stack != measured.spec &&
      measured.stack != measured.allocator)
    notes.push_back("as " + measured.stack);
  if (const Subject* subject = find_subject(measured))
    std::ranges::move(subject->notes_on(measured), std::back_inserter(notes));
  return join(notes, "; ");
}

Table group_table(const std::vector<const Case*>& members, const Group& group,
                  const Metrics& columns) {
  const Case& first = *members.front();
  Table table{{}, "lrl"};
  std::vector<std::string> heading = {first.compare.empty() ? "allocator" : first.compare};
  for (const Metric& column : columns) heading.push_back(column.label);
  heading.insert(heading.begin() + 2, group.reference.empty() ? "" : "vs " + group.reference);
  if (group.workload_ns) heading.emplace_back("own work");
  table.alignment.resize(heading.size(), 'r');
  table.alignment += 'l';
  heading.emplace_back();
  table.rows = {heading};

  for (const Case* measured : members) {
    auto& row = table.rows.emplace_back(1, measured->name());
    if (!measured->ok() || measured->rounds() == 0) {
      row.push_back(measured->ok() ? "no finished round" : "FAILED: " + measured->error);
      continue;
    }
    for (const Metric& column : columns) {
      const auto median = measured->median(column.name);
      row.push_back(median ? format_metric(column, *median) : "-");
    }
    row.insert(row.begin() + 2, measured->name() == group.reference
                                    ? "reference"
                                    : ratio_cell(measured->ratios, group.reference, columns[0]));
    if (group.workload_ns)
      row.push_back(measured->own_work_ns ? format_duration(measured->own_work_ns->median) : "");
    row.push_back(notes_cell(*measured));
  }
  return table;
}

std::string describe_verdict(const Metric& metric, const Verdict& verdict) {
  std::string subject = metric.label;
  if (subject.find_first_of("_0123456789") == std::string::npos)
    subject[0] = static_cast<char>(std::toupper(subject[0]));
  if (!verdict.ratio.interval) return subject + ": too close to call with fewer than 6 rounds.";
  if (!verdict.decided()) {
    std::vector<std::string> others = {verdict.best};
    others.insert(others.end(), verdict.tied.begin(), verdict.tied.end() - 1);
    return fmt::format("{}: too close to call between {} and {}.", subject, join(others),
                       verdict.tied.back());
  }
  return fmt::format("{}: {} is {}, at {} of {}.", subject, verdict.best,
                     adjectives_for(metric).best, format_ratio(verdict.ratio), verdict.runner_up);
}

// "4 columns", but "columns: 1" and "smallest size: 2".
std::string describe_fact(std::string name, std::int64_t value) {
  std::ranges::replace(name, '_', ' ');
  const std::string number = format_count(static_cast<double>(value));
  return name.ends_with('s') && value != 1 ? number + " " + name : name + ": " + number;
}

GroupView view_group(const Result& result, const Group& group) {
  const Metrics& columns = group.columns;
  const std::vector<const Case*> members = best_first(result, group);
  const Case& first = *members.front();
  std::vector<std::string> details;
  for (auto fact = first.facts.rbegin(); fact != first.facts.rend(); ++fact) {
    if (!first.params.contains(fact->first))
      details.push_back(describe_fact(fact->first, fact->second));
  }
  details.push_back(counted(first.rounds(), "round"));
  if (result.machines.size() > 1) details.push_back(fmt::format("machine {}", first.machine + 1));

  GroupView view{fmt::format("{} ({})", group_title(first), join(details)),
                 group_table(members, group, columns),
                 {}};
  for (const Metric& metric : columns) {
    if (group.verdicts.contains(metric.name))
      view.remarks.push_back(describe_verdict(metric, group.verdicts.at(metric.name)));
  }
  if (group.workload_ns && group.first_touches_ns) {
    view.remarks.push_back(
        fmt::format("Each time is the workload ({}) + first touches ({}) + own work, which is "
                    "negative where an allocator saves on first touches.",
                    format_duration(group.workload_ns->median),
                    format_duration(group.first_touches_ns->median)));
  }
  if (const Subject* subject = find_subject(first))
    view.remarks.push_back(subject->footnote_on(first));
  std::erase(view.remarks, "");
  return view;
}

Table overall_table(const Result& result, const Overall& overall) {
  Metrics columns = overall.metrics;
  std::erase_if(columns, [&](const Metric& column) {
    return std::ranges::none_of(overall.groups, [&](std::size_t group) {
      return std::ranges::count(result.groups[group].columns, column.name, &Metric::name) != 0;
    });
  });
  Table table{{{"allocator"}, {overall.reference, "reference"}},
              std::string(columns.size() + 1, 'l')};
  for (const Metric& column : columns) table.rows[0].push_back(column.label);
  for (const auto& entry : overall.ratios) {
    auto& row = table.rows.emplace_back(1, entry.first);
    for (const Metric& column : columns)
      row.push_back(ratio_cell(overall.ratios, entry.first, column));
  }
  std::ranges::stable_sort(table.rows.begin() + 1, table.rows.end(), {}, [&](const auto& row) {
    if (row[0] == overall.reference) return badness(columns[0], 1);
    const auto& ratios = overall.ratios.at(row[0]);
    return ratios.contains(columns[0].name) ? badness(columns[0], ratios.at(columns[0].name).median)
                                            : HUGE_VAL;
  });
  return table;
}

GroupView view_overall(const Result& result, const Overall& overall) {
  const Case& first = result.cases[result.groups[overall.groups.front()].cases.front()];
  std::string title = "Overall";
  if (first.experiment != result.cases.front().experiment ||
      first.experiment != result.cases.back().experiment) {
    title += " " + first.experiment;
  }
  if (!overall.group.empty()) title += " [" + overall.group + "]";
  if (result.machines.size() > 1) title += fmt::format(" on machine {}", first.machine + 1);
  return {fmt::format("{} (geometric mean of {} of the {} groups)", title, overall.groups.size(),
                      result.groups.size()),
          overall_table(result, overall),
          {}};
}

GroupView view_worst(const Result& result, const Worst& worst) {
  const auto titles = [&](const std::vector<std::size_t>& groups) {
    std::vector<std::string> all;
    all.reserve(groups.size());
    for (const std::size_t group : groups)
      all.push_back(group_title(result.cases[result.groups[group].cases.front()]));
    return join(all, "; ");
  };
  GroupView view{"The worst multiple of " + worst.reference,
                 {{{"allocator"}}, std::string(2 * worst.metrics.size() + 1, 'l')},
                 {}};
  for (const Metric& metric : worst.metrics)
    view.table.rows[0].insert(view.table.rows[0].end(), {metric.label, "in"});
  std::vector<std::pair<std::pair<bool, double>, std::vector<std::string>>> rows;
  for (const auto& [name, ratios] : worst.ratios) {
    auto& [order, row] =
        rows.emplace_back(std::pair(worst.failures.contains(name), HUGE_VAL), std::vector{name});
    if (order.first) row[0] += " (FAILED)";
    for (const Metric& metric : worst.metrics) {
      const auto found = ratios.find(metric.name);
      const bool known = found != ratios.end();
      if (known && row.size() == 1) order.second = badness(metric, found->second.ratio.median);
      row.insert(row.end(), {known ? format_ratio(found->second.ratio) : "-",
                             known ? titles({found->second.group}) : ""});
    }
  }
  std::ranges::sort(rows);
  for (const auto& entry : rows) view.table.rows.push_back(entry.second);
  for (const auto& [name, groups] : worst.failures)
    view.remarks.push_back(fmt::format("{} failed in {}.", name, titles(groups)));
  if (!worst.left_out.empty())
    view.remarks.push_back(fmt::format("Not counted, for lack of a ratio to {}: {}.",
                                       worst.reference, titles(worst.left_out)));
  return view;
}

std::string direction_remark(const Result& result) {
  std::vector<std::string> higher;
  for (const Group& group : result.groups) {
    for (const Metric& metric : with_role(group.metrics, Role::kGuarded)) {
      if (metric.better == Better::kHigher && std::ranges::count(higher, metric.label) == 0)
        higher.push_back(metric.label);
    }
  }
  return higher.empty() ? "lower is better"
                        : "lower is better, except for " + printable(join(higher));
}

std::string render(const Result& result, const Markup& markup) {
  std::string text;
  const auto add = [&](const GroupView& view) {
    text += markup.title(view.title) + markup.gap + markup.table(view.table) + markup.gap;
    for (const std::string& remark : view.remarks) text += markup.line(remark);
    if (!view.remarks.empty()) text += "\n";
  };
  if (result.worst && !result.worst->ratios.empty()) add(view_worst(result, *result.worst));
  if (result.tuning) text += render_search(result, markup);
  for (const Group& group : result.groups) {
    GroupView view = view_group(result, group);
    if (result.tuning) {
      // Only the confirmation's figures are unbiased, and its verdict comes below.
      if (result.tuning->stages.back().kind != Stage::Kind::kConfirmation) continue;
      view.remarks.clear();
    }
    text += render_explanation(result, group, markup);
    add(view);
  }
  for (const Overall& overall : result.overall) add(view_overall(result, overall));
  const std::string directions = direction_remark(result);
  text += fmt::format("Medians. Ratios are paired by round, with a 95% interval; {}.\n",
                      &markup == &kMarkdown ? markdown_text(directions) : directions);
  if (result.partial)
    text += "PARTIAL: the run was interrupted, and these are its finished rounds.\n";
  if (result.shard)
    text += fmt::format("Shard {} of {}.\n", result.shard->index, result.shard->count);
  return result.tuning ? text + render_tuning_answer(result, markup) : text;
}

}  // namespace

std::vector<const Case*> best_first(const Result& result, const Group& group) {
  const Metric& leading = group.columns.front();
  std::vector<const Case*> members;
  for (const std::size_t index : group.cases) members.push_back(&result.cases[index]);
  // In a noisy run, the medians and the paired ratios disagree, and the ratios are the evidence.
  const bool by_ratio = std::ranges::all_of(members, [&](const Case* each) {
    return !each->median(leading.name) || each->ratio_to(group.reference, leading.name);
  });
  std::ranges::stable_sort(members, {}, [&](const Case* each) {
    std::optional<double> figure = each->median(leading.name);
    if (const auto ratio = each->ratio_to(group.reference, leading.name); ratio && by_ratio)
      figure = ratio->median;
    return std::tuple(!each->ok(), !each->ranked(), figure ? badness(leading, *figure) : HUGE_VAL);
  });
  return members;
}

std::string render_table(const Result& result) { return render(result, kTerminal); }
std::string render_markdown(const Result& result) { return render(result, kMarkdown); }

}  // namespace alloclab
