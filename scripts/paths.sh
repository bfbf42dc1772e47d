# shellcheck shell=bash disable=SC2034 # the scripts that read this file use its variables
# Where the scripts keep and find things, and how they speak. CUSIM_BUILD names another build tree.

say() {
  echo "cusim: $*" >&2
}

fail() {
  say "error: $*"
  exit 125
}

[[ $(uname -s) == Linux ]] || fail "cusim runs only on Linux, and this is $(uname -s). Use WSL 2," \
  "a virtual machine, or the Dockerfile."

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$(readlink -m "${CUSIM_BUILD:-$root/build}")
conda=$build/conda
linters=$build/linters
PATH=$PATH:$conda/bin

# Prints where LLVM 22 is installed, or nothing. cmake/Clang.cmake looks in the same order.
llvm_prefix() {
  local config
  for config in "$conda/bin/llvm-config" /usr/lib/llvm-22/bin/llvm-config llvm-config-22 llvm-config; do
    if [[ $("$config" --version 2>/dev/null) == 22.* ]]; then
      "$config" --prefix
      return
    fi
  done
}

# Runs the Python that has pip and venv: conda's, if set-up had to install one.
python3() {
  "$(PATH=$conda/bin:$PATH type -P python3)" "$@"
}

# Prints a program that installs from conda-forge, or nothing.
conda_client() {
  type -P micromamba mamba conda | head -n 1 || true
}

# Whether packages can be installed with apt. sudo may ask for a password, if there is a terminal.
can_use_apt() {
  command -v apt-get >/dev/null && { ((EUID == 0)) || sudo true 2>/dev/null; }
}

apt_as_root() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    -o DPkg::Use-Pty=0 "$@"
}

install_with_apt() {
  say "installing with apt: $*"
  apt_as_root install --yes --no-install-recommends "$@" >/dev/null
}
