# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root and names the build folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export AD_BUILD=${AD_BUILD:-build}
log=$AD_BUILD/scripts.log

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Of make's output, passes on each fifth of the way.
show_progress() {
    local line shown=0
    while read -r line; do
        if [[ $line =~ ^\[\ *([0-9]+)%\] ]] && ((BASH_REMATCH[1] >= shown + 20)); then
            shown=$((BASH_REMATCH[1] / 20 * 20))
            echo "  $shown%"
        fi
    done
}

# Runs a command with its output in the log, which is shown only if it fails.
quietly() {
    mkdir -p "$AD_BUILD"
    "$@" 2>&1 | tee "$log" | show_progress && return
    tail -n 100 "$log" >&2
    echo "'$*' failed. Its whole output is in $log." >&2
    return 1
}

update_package_lists() {
    [[ ${lists_are_fresh:-} ]] || quietly as_root apt-get update
    lists_are_fresh=1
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
    update_package_lists
    quietly as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --no-install-recommends "${missing[@]}"
}

# Sets `llvm` to the first of the given major versions that this system has or offers.
choose_llvm() {
    for llvm; do
        if command -v "clang-$llvm" >/dev/null || ! command -v dpkg-query >/dev/null; then return; fi
        update_package_lists
        if apt-cache show "llvm-$llvm-dev" 2>/dev/null | grep '^Version' >/dev/null; then return; fi
    done
    echo "This needs LLVM $1, which this system's packages do not offer. LLVM's own packages have it:" >&2
    echo "  wget https://apt.llvm.org/llvm.sh && sudo bash llvm.sh $1" >&2
    echo "Then run this command again." >&2
    return 1
}

# Installs what it takes to build the plugin for one of the given versions.
need_llvm() {
    choose_llvm "$@" || return
    need_packages cmake make g++ "clang-$llvm" "llvm-$llvm-dev" "libclang-$llvm-dev" "libclang-cpp$llvm-dev"
}

# Sets up the build folder for the chosen LLVM. Arguments go to CMake.
configure() {
    quietly cmake -S . -B "$AD_BUILD" -DAD_LLVM_VERSION="$llvm" "$@"
}

# Arguments go to `cmake --build`.
build() {
    echo "Building libad for LLVM $llvm in $AD_BUILD/"
    quietly cmake --build "$AD_BUILD" --parallel "$(nproc)" "$@"
}
