# shellcheck shell=bash

# stage NAME COMMAND...: runs the command, and says how long it took.
stage() {
  local name=$1 start=$SECONDS
  shift
  "$@"
  echo "== $name took $((SECONDS - start)) s"
}
