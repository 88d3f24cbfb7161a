# Shared by the other scripts: installs what is missing, and builds.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(g++ cmake ninja-build gnuplot-nox libboost-dev libboost-filesystem-dev libboost-program-options-dev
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

# build FOLDER [CMAKE OPTION]..., for this machine's processor unless an option says otherwise
build() {
  local folder=$1 first_time=(-G Ninja -DFILTERBENCH_ARCH=native)
  shift
  [[ ! -f $folder/CMakeCache.txt ]] || first_time=()
  cmake -S . -B "$folder" "${first_time[@]}" --log-level=WARNING "$@" >&2
  cmake --build "$folder" --parallel "$(nproc)" >&2
}

build_with_sanitizers() {
  need_packages "${build_packages[@]}" "${test_packages[@]}" clang-19 libclang-rt-19-dev llvm-19
  # Among the checks, Clang would fuse multiplications in some lanes and not in others.
  build build-sanitize -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None -DFILTERBENCH_FUZZ=ON \
    "-DCMAKE_CXX_FLAGS=-O1 -ffp-contract=off -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize-recover=all"
}
