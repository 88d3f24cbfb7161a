# Set the repository variable FILTERBENCH_GIT to the URL of filterbench's repository.
name: gate
on: [push, pull_request]
jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      FILTERBENCH_GIT: ${{ vars.FILTERBENCH_GIT }}
    steps:
      - run: >
          apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git make gnuplot-nox libc6-dev
          libboost-dev libboost-filesystem-dev libboost-program-options-dev libcereal-dev libeigen3-dev libfmt-dev
          libhowardhinnant-date-dev libnlopt-dev librandom123-dev libtbb-dev libxsimd-dev libxxhash-dev nlohmann-json3-dev
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - name: GCC 16 and CMake 4.4
        run: |
          micromamba create -y -p /opt/gcc -c conda-forge gxx_impl_linux-64=16
          micromamba create -y -p /opt/cmake -c conda-forge 'cmake>=4.4'
          ln -s /opt/cmake/bin/cmake /opt/cmake/bin/ctest /usr/local/bin
          echo 'CXX=/opt/gcc/bin/x86_64-conda-linux-gnu-g++ --sysroot=/' >> "$GITHUB_ENV"
      - uses: actions/checkout@v4
      - run: ./gate.sh
      - if: always()
        run: test ! -f build/gate.md || cat build/gate.md >> "$GITHUB_STEP_SUMMARY"
