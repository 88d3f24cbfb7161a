#include <fmt/format.h>

#include "figures.hpp"
#include "results/manifest.hpp"

namespace filterbench::host {

namespace {

std::string against_teacher(const TrainedPolicy& policy) {
  if (!policy.comparison) return "";
  return fmt::format(" Its cost less its teacher's is {:+.3g} ± {:.2g}{}.", policy.comparison->difference,
                     policy.comparison->standard_error,
                     policy.comparison->teacher_is_better ? ", and the teacher decides in its place" : "");
}

}  // namespace

void add_learning_figures(const FigureGroup& group, std::vector<Figure>& figures) {
  const auto& policies = group.results.policies;
  std::size_t shown = 0;
  for (const std::filesystem::path file : policy_files(group.results)) {
    if (!policies.contains(file) || shown++ >= most_figure_groups) continue;
    const TrainedPolicy& policy = policies.at(file);
    const auto& curve = policy.curve;
    if (curve.empty()) continue;
    const int kept = std::ranges::max(curve, {}, &CurvePoint::episodes).restart;
    std::map<int, std::vector<Mark>> others;
    Series training{"training batches", Series::line, 1}, validation{"validation", Series::line, 0};
    for (const CurvePoint& point : curve) {
      const auto episodes = 1e-3 * point.episodes;
      (point.restart == kept ? validation.marks : others[point.restart])
          .push_back({episodes, point.validation_cost});
      if (point.restart == kept) training.marks.push_back({episodes, point.training_cost});
    }
    std::erase_if(validation.marks, [](const Mark& mark) { return std::isnan(mark.y); });
    Series dropped{"other restarts", Series::dots, Series::neutral};
    for (const auto& [restart, marks] : others)
      dropped.marks.insert(dropped.marks.end(), marks.begin(), marks.end());
    figures.push_back({"Training",
                       "learning " + file.stem().string(),
                       fmt::format("The learning curve of {}.{}", file.string(), against_teacher(policy)),
                       {"training episodes (thousands)"},
                       {"cost per episode (the measure's units)"},
                       {dropped, training, validation}});
  }
}

}  // namespace filterbench::host
