#!/usr/bin/env bash
# Prints each argument: a file's text, the value of %VARIABLE, or else the argument itself.
words=()
for argument; do
  if [[ -f $argument ]]; then
    words+=("$(cat -- "$argument")")
  elif [[ $argument == %* ]]; then
    words+=("$(printenv "${argument#%}")")
  else
    words+=("$argument")
  fi
done
(IFS=,; echo "${words[*]}")
