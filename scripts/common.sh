# Shared by the other scripts: installs what is missing, and builds.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(libc6-dev ninja-build gnuplot-nox libboost-dev libboost-filesystem-dev libboost-program-options-dev
  libcereal-dev libeigen3-dev libfmt-dev libhowardhinnant-date-dev librandom123-dev libtbb-dev libxsimd-dev libxxhash-dev
  libnlopt-dev nlohmann-json3-dev)
test_packages=(doctest-dev libbenchmark-dev make python3-jsonschema)

need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Make sure that you have the equivalents of: $*" >&2
    return
  fi
  local missing=() package sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Debian 12's own GCC and CMake are too old. Where they are the defaults, conda-forge's go into build-toolchain/.
need_toolchain() {
  local folder=$PWD/build-toolchain
  export PATH=$folder/bin:$PATH
  at_least() { [[ -n $2 ]] && printf '%s\n' "$1" "$2" | sort --version-sort --check=quiet; }
  at_least 16 "$(g++ -dumpversion 2>/dev/null)" && at_least 4.4 "$(cmake --version 2>/dev/null | grep -o '[0-9].*')" && return
  if ! command -v micromamba >/dev/null; then
    echo "filterbench needs GCC 16 and CMake 4.4. Put them on PATH, or install micromamba, which will fetch them." >&2
    exit 1
  fi
  micromamba create -y -q -p "$folder/gcc" -c conda-forge gxx_impl_linux-64=16 >&2
  micromamba create -y -q -p "$folder/cmake" -c conda-forge 'cmake>=4.4' >&2
  mkdir -p "$folder/bin"
  ln -sf "$folder"/cmake/bin/{cmake,ctest,cpack} "$folder/bin"
  printf '#!/bin/sh\nexec "%s" --sysroot=/ "$@"\n' "$folder/gcc/bin/x86_64-conda-linux-gnu-g++" >"$folder/bin/g++"
  chmod +x "$folder/bin/g++"
  ln -sf g++ "$folder/bin/c++"
}

# build FOLDER [CMAKE OPTION]..., for this machine's processor unless an option says otherwise
build() {
  local folder=$1 first_time=(-G Ninja -DFILTERBENCH_ARCH=native)
  shift
  need_toolchain
  [[ ! -f $folder/CMakeCache.txt ]] || first_time=()
  cmake -S . -B "$folder" "${first_time[@]}" --log-level=WARNING "$@" >&2
  cmake --build "$folder" --parallel "$(nproc)" >&2
}

build_with_sanitizers() {
  need_packages "${build_packages[@]}" "${test_packages[@]}" clang-22 libclang-rt-22-dev llvm-22
  # Among the checks, Clang would fuse multiplications in some lanes and not in others.
  build build-sanitize -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=None -DFILTERBENCH_FUZZ=ON \
    "-DCMAKE_CXX_FLAGS=-O1 -ffp-contract=off -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize-recover=all"
}
