# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root and names the build folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export AD_BUILD=${AD_BUILD:-build}

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian; assuming that the equivalents of these are installed: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Installs what it takes to build for this major version of LLVM.
need_llvm() {
    need_packages cmake make g++ "clang-$1" "lld-$1" "llvm-$1-dev" "libclang-$1-dev" "libclang-cpp$1-dev"
}

# Installs what the plugin needs and sets up the build folder. Arguments go to CMake.
configure() {
    need_llvm 22
    need_packages libsuitesparse-dev libsundials-dev libopenblas-dev libdnnl-dev zlib1g-dev python3-dev
    need_packages libc6-dev-arm64-cross
    cmake -S . -B "$AD_BUILD" --log-level=WARNING "$@"
}
