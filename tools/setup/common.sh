# Shared by the scripts in tools/. Each step does nothing if its work is already done.
# shellcheck shell=bash
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$root"

# Installs the Debian packages listed in tools/setup/NAME.packages, for each NAME.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here, so the equivalents of tools/setup/*.packages must already be installed." >&2
    return
  fi
  local missing=() sudo=() name package
  for name in "$@"; do
    while read -r package; do
      [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == ii* ]] || missing+=("$package")
    done <"tools/setup/$name.packages"
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Builds build/goldvec. Arguments go to CMake's configure step.
build_release() {
  cmake --preset release --log-level=WARNING "$@" >/dev/null
  cmake --build --preset release --parallel "$(nproc)" --target ${target:-goldvec}
}

with_python=(-DGOLDVEC_PYTHON=ON "-DPython_EXECUTABLE=$root/build/venv/bin/python")

# Activates build/venv, with the packages of tools/setup/NAME.requirements for each NAME.
enter_python() {
  [[ -x build/venv/bin/pip ]] || /usr/bin/python3 -m venv build/venv
  export PATH="$root/build/venv/bin:$PATH"
  local name
  for name in "$@"; do
    cmp -s "tools/setup/$name.requirements" "build/venv/$name.requirements" && continue
    pip install --quiet -r "tools/setup/$name.requirements"
    cp "tools/setup/$name.requirements" build/venv/
  done
}
