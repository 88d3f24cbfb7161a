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
          apt-get update && apt-get install -y --no-install-recommends ca-certificates git g++ make cmake gnuplot-nox
          libboost-dev libboost-filesystem-dev libboost-program-options-dev libcereal-dev libeigen3-dev libfmt-dev
          librandom123-dev libtbb-dev libxsimd-dev libxxhash-dev nlohmann-json3-dev
      - uses: actions/checkout@v4
      - run: ./gate.sh
      - if: always()
        run: test ! -f build/gate.md || cat build/gate.md >> "$GITHUB_STEP_SUMMARY"
