# shellcheck shell=bash disable=SC2154
# build_sanitized address|thread TARGET... builds the targets with Clang, in build-address/ or build-thread/.

build_sanitized() {
  install_missing "${build_packages[@]}" "${test_packages[@]}"
  [[ -n ${CXX:-} ]] || install_missing clang-22 libclang-rt-22-dev llvm-22
  # A build type without flags of its own leaves assertions on.
  CXX=${CXX:-clang++-22} CMAKE_GENERATOR=Ninja cmake -S . -B "build-$1" --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Sanitized -DRANKCAST_UNITY=ON -DRANKCAST_SANITIZE="$1"
  cmake --build "build-$1" --parallel "$(nproc)" --target "${@:2}"
}
