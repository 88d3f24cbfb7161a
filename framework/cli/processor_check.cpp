// Compiled for any x86-64 and run before everything else, so that an older processor gets a message instead
// of an illegal instruction.
#include <cstdio>
#include <cstdlib>

extern const bool built_for_avx2, built_for_avx512;

namespace {

[[gnu::constructor(101)]] void check_processor() {
  __builtin_cpu_init();
  const bool lacks_avx2 =
      !(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"));
  if (built_for_avx2 && lacks_avx2) {
    std::fputs(
        "filterbench needs a processor with AVX2 and FMA (x86-64-v3), which this one lacks.\n"
        "Build it from source on this machine, with scripts/demo.\n",
        stderr);
  } else if (built_for_avx512 && !__builtin_cpu_supports("avx512f")) {
    std::fputs(
        "This filterbench was built for AVX-512, which this processor lacks.\n"
        "Use one from scripts/package, which runs on any x86-64-v3 machine.\n",
        stderr);
  } else {
    return;
  }
  std::_Exit(2);
}

}  // namespace
