# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that rankcast needs, and a function that installs those that are missing.

build_packages=(g++ cmake ninja-build libboost-dev libcli11-dev libeigen3-dev libfmt-dev libisal-dev
  libtomlplusplus-dev libutf8proc-dev libyaml-cpp-dev rapidjson-dev)
test_packages=(libgtest-dev libgmock-dev curl)

has_conda_compiler() { [[ -n ${CONDA_PREFIX:-} ]] && compgen -G "$CONDA_PREFIX/bin/*-conda-*-c++" >/dev/null; }

# The libraries of environment.yml come before the system's.
if has_conda_compiler; then export CMAKE_PREFIX_PATH=$CONDA_PREFIX${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}; fi

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "This needs root, and sudo is not installed. Run as root: $*" >&2
    return 1
  fi
}

# In a conda environment that has a compiler, or without apt, CMake reports whatever is missing.
install_missing() {
  if has_conda_compiler || ! command -v apt-get >/dev/null; then return; fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  if ((${#missing[@]} == 0)); then return; fi
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2 || echo "Could not refresh the package lists; trying those at hand." >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" </dev/null >&2
}
