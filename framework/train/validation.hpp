// Judging policies by the costs of episodes that they were not trained on.
#pragma once

#include "plan/training_job.hpp"

namespace filterbench::host {

/// So that one lost episode cannot decide a comparison, each cost is capped far out in the tail, and an
/// episode that fails counts as that cap. It is infinite if all fail.
double capped_mean(std::vector<double> costs);

/// Each has a row for each term of the cost and a column for each of the same episodes. The teacher is the
/// better if the policy costs significantly more; or if it does in one term, and does not cost significantly
/// less in all.
TeacherComparison compare_with_teacher(ConstBlock policy, ConstBlock teacher);

}  // namespace filterbench::host
