# shellcheck shell=bash
# Bash completion for h5crunch. Commands, options and choices come from the program's own --help, and datasets
# from its info. A dataset's name may be any text, so nothing here is evaluated, and all that is offered is quoted.

# Sets `words` to the words of a line, without their quotes and backslashes. Of the last word, bash replaces only
# what follows an open quote or else a colon: `kept` counts the letters before that, and `quote` is the open quote.
_h5crunch_split() {
  local line=$1 breaks=${COMP_WORDBREAKS-:=} word='' is_word='' after_break=0 i letter
  words=() quote=''
  for ((i = 0; i < ${#line}; ++i)); do
    letter=${line:i:1}
    if [[ $letter == "$quote" ]]; then
      quote=''
    elif [[ $letter == \\ && (-z $quote || ($quote == \" && ${line:i+1:1} == [\\\$\`\"])) ]]; then
      i=$((i + 1))
      word+=${line:i:1}
    elif [[ -n $quote ]]; then
      word+=$letter
    elif [[ $letter == [\'\"] ]]; then
      quote=$letter kept=${#word}
    elif [[ $letter == [[:space:]] ]]; then
      [[ -z $is_word ]] || words+=("$word")
      word='' is_word='' after_break=0
      continue
    else
      [[ $letter != @ || $breaks != *@* ]] || after_break=${#word}
      word+=$letter
      [[ $letter != [:=] || $breaks != *"$letter"* ]] || after_break=${#word}
    fi
    is_word=1
  done
  words+=("$word")
  [[ -n $quote ]] || kept=$after_break
}

# Prints the candidates for a word, each ended by a zero byte.
_h5crunch_candidates() {
  local program=$1 current=$2 command=$3 previous=$4 file path
  if [[ $current == [!-]*:* ]]; then
    file=${current%%:/*}
    [[ $current == *:/* ]] || file=${current%:}
    "$program" info --print0 "${file/#\~\//"$HOME"/}" | while LC_ALL=C IFS= read -rd '' path; do
      printf '%s\0' "$file:$path"
    done
    return
  fi
  if [[ -z $command ]]; then
    "$program" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p'
    printf '%s\n' --help --version --manual
  elif [[ $current == -* ]]; then
    "$program" "$command" --help | grep -oE '^  -[a-z0-9,-]+' | grep -oE -- '--[a-z0-9-]+'
  else
    "$program" "$command" --help | awk -v option="$previous" '$1 == option && $2 ~ /^[a-z0-9]+\|/ {print $2}'
  fi | tr '|\n' '\0\0'
}

# Offers a text, written so that it stays text after the open `quote`, or outside quotes.
_h5crunch_offer() {
  local text=$1 quote=$2 special
  if [[ -z $quote ]]; then
    [[ -z $text ]] || printf -v text %q "$text"
  elif [[ $quote == \' ]]; then
    text=${text//\'/"'\\''"}
  else
    for special in \\ \$ \` \"; do text=${text//"$special"/"\\$special"}; done
    text=${text//!/'"\!"'}
  fi
  # Bash takes a quote at either end for the one that opens or closes the word.
  [[ $text != "$quote"* ]] || text=$quote$text
  [[ $text != *"$quote" ]] || text+=$quote
  COMPREPLY+=("$text")
}

_h5crunch() {
  local words quote kept candidate command=
  _h5crunch_split "${COMP_LINE:0:COMP_POINT}"
  local current=${words[-1]}
  ((${#words[@]} < 3)) || command=${words[1]}

  COMPREPLY=()
  # In a UTF-8 locale, read would take the zero byte for a part of a broken character before it.
  while LC_ALL=C IFS= read -rd '' candidate; do
    [[ $candidate != "$current"* ]] || _h5crunch_offer "${candidate:kept}" "$quote"
  done < <(_h5crunch_candidates "$1" "$current" "$command" "${words[-2]}" 2>/dev/null)
}

complete -o default -F _h5crunch h5crunch
