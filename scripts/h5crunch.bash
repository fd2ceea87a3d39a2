# shellcheck shell=bash
# Bash completion for h5crunch. Commands, options and choices come from the program's own --help, and datasets
# from its info.

_h5crunch_words() {
  local program=$1 current=$2 command=$3 previous=$4 choices
  if [[ -z $command ]]; then
    "$program" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p'
    printf '%s\n' --help --version --manual
  elif [[ $current == -* ]]; then
    "$program" "$command" --help | grep -oE '^  -[a-z,-]+' | grep -oE -- '--[a-z-]+'
  elif [[ $current == *:* ]]; then
    "$program" info "${current%%:*}" | sed -nE 's|^(/[^ ]*)  .*|\1|p' | while IFS= read -r path; do
      printf '%s\n' "${current%%:*}:$path"
    done
  else
    choices=$("$program" "$command" --help | awk -v option="$previous" '$1 == option && $2 ~ /^[a-z0-9]+\|/ {print $2}')
    printf '%s\n' "${choices//|/$'\n'}"
  fi
}

_h5crunch() {
  # Bash cuts its own words at each colon, which would take an address apart.
  local line=${COMP_LINE:0:COMP_POINT} words word
  read -ra words <<<"$line"
  [[ $line != *' ' ]] || words+=('')
  local current=${words[-1]} command=
  ((${#words[@]} < 3)) || command=${words[1]}

  COMPREPLY=()
  while IFS= read -r word; do
    [[ -z $word || $word != "$current"* ]] || COMPREPLY+=("${word#*:}")
  done < <(_h5crunch_words "$1" "$current" "$command" "${words[-2]}" 2>/dev/null)
}

complete -o default -F _h5crunch h5crunch
