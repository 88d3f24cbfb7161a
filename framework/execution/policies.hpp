// Each policy is taken from the folder policies/ if it is up to date, and otherwise trained and saved there.
#pragma once

#include "scheduler.hpp"

namespace filterbench::host {

/// Throws `BadInput`, before any training, if a policy would replace a file that is not one. With an empty
/// `out`, nothing is saved or reused.
void provide_policies(std::span<Lesson* const> lessons, const std::filesystem::path& out,
                      const Resources& resources, const Listener& listener);

void save_policy(const Lesson& lesson, const std::filesystem::path& out);

}  // namespace filterbench::host
