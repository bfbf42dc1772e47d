# shellcheck shell=bash disable=SC2034 # the scripts that read this file use its variables
# Where the scripts keep and find things, and how they speak. CUSIM_BUILD names another build tree.
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$(readlink -m "${CUSIM_BUILD:-$root/build}")
conda=$build/conda
linters=$build/linters
PATH=$PATH:$conda/bin

say() {
  echo "cusim: $*" >&2
}

fail() {
  say "error: $*"
  exit 125
}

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

# Prints a program that installs from conda-forge, or nothing.
conda_client() {
  type -P micromamba mamba conda | head -n 1 || true
}
