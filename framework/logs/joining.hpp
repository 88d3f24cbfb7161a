// Puts the files of one episode on one clock, on which each distinct time is a step.
#pragma once

#include "log_file.hpp"
#include "recording.hpp"

namespace filterbench::host {

/// Either all of their times are plain numbers, or none. Throws `BadInput`.
RecordedEpisode join_files(std::vector<LogFile> files);

}  // namespace filterbench::host
