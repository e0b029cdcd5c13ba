#!/usr/bin/env bash
# Set up .venv with the pinned versions, then:
#   ./run.sh ARGS...        run critique
#   ./run.sh test [ARGS]    run the tests
#   ./run.sh lint           run ruff, mypy and the import-layer check
set -euo pipefail

script=$(readlink -f "${BASH_SOURCE[0]}" 2>/dev/null || echo "${BASH_SOURCE[0]}")
root=$(cd "$(dirname "$script")" && pwd)
venv=$root/.venv
stamp=$venv/.installed

find_python() {
  local name
  for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  echo "run.sh: critique needs Python 3.11 or newer, or uv, on the PATH" >&2
  return 2
}

# Changes when the pins change, the checkout moves, or another tool alters the environment.
fingerprint() {
  {
    cat "$root/pyproject.toml" "$root"/requirements*.txt
    echo "$venv"/lib/python*/site-packages/*.dist-info
  } | cksum
}

install() {
  local pins=$root/$1 python
  if [ -x "$venv/bin/python" ] && grep -qxF "$1 $(fingerprint)" "$stamp" 2>/dev/null; then
    return
  fi
  echo "Setting up $venv" >&2
  if command -v uv >/dev/null; then
    [ -x "$venv/bin/python" ] || uv venv --quiet --clear --project "$root" "$venv"
    uv pip install --quiet --compile-bytecode --python "$venv/bin/python" -r "$pins" -e "$root"
  else
    if [ ! -x "$venv/bin/python" ]; then
      python=$(find_python)
      "$python" -m venv --clear "$venv"
    fi
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$venv/bin/python" -m ensurepip >/dev/null
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$pins" -e "$root"
  fi
  "$venv/bin/python" -m compileall -q "$root/src" >/dev/null || true  # as an installed package is
  # The development pins include the others.
  printf '%s\n' "requirements.txt $(fingerprint)" "$1 $(fingerprint)" >"$stamp"
}

case "${1:-}" in
  test)
    install requirements-dev.txt >&2
    cd "$root"
    exec "$venv/bin/python" -m pytest --numprocesses auto --maxprocesses 4 "${@:2}"
    ;;
  lint)
    install requirements-dev.txt >&2
    cd "$root"
    "$venv/bin/ruff" check
    "$venv/bin/ruff" format --check
    "$venv/bin/mypy"
    "$venv/bin/lint-imports" --no-logo
    ;;
  *)
    install requirements.txt >&2
    export CRITIQUE_COMMAND=$0  # for the commands that a report suggests
    exec "$venv/bin/python" -P -m critique "$@"
    ;;
esac
