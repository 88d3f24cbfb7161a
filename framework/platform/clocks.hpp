// CPU time, which leaves out sleeping and waiting for a core.
#pragma once

#include <sys/resource.h>

#include <ctime>

namespace filterbench::host {

inline double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

inline double thread_cpu_seconds() { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }

/// Of every thread, and of the programs that this process has run to their end.
inline double process_cpu_seconds() {
  rusage programs{};
  getrusage(RUSAGE_CHILDREN, &programs);
  return seconds_on(CLOCK_PROCESS_CPUTIME_ID) +
         static_cast<double>(programs.ru_utime.tv_sec + programs.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(programs.ru_utime.tv_usec + programs.ru_stime.tv_usec);
}

inline bool other_threads_have_run() {
  const double all = seconds_on(CLOCK_PROCESS_CPUTIME_ID);  // first, so that a lone thread's is the larger
  return all > thread_cpu_seconds();
}

}  // namespace filterbench::host
