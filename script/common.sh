# What the scripts share. They source it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Debian 12 has two Boosts that exclude each other; one that is installed already will do.
packages=(ninja-build libtbb-dev libhwloc-dev 'libboost-context1.81-dev|libboost-context-dev' libcli11-dev
          libstb-dev nlohmann-json3-dev)
test_packages=(catch2 'hwloc-nox|hwloc' git libopenblas-dev libfftw3-dev libtomlplusplus-dev zlib1g-dev jq
               libotf2-trace-dev otf2-tools libpapi-dev libopenmpi-dev openmpi-bin liblapacke-dev)

# configure DIRECTORY CMAKE_OPTION...: by default with every back-end whose compiler and libraries are installed.
configure() { cmake -S . -B "$1" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"; }
