#!/usr/bin/env bash
# Sourced by the checks that build a dependent project, from the root of the checkout.

root=$PWD
python=$(tools/install-env python)/bin/python
scratch=$(mktemp -d)
workspaces=()

clean_up() {
  for workspace in "${workspaces[@]}"; do
    (cd "$workspace" && "$root/tools/bazel" clean --expunge)
  done
  rm -rf -- "$scratch"
}
trap clean_up EXIT

# Goes to a workspace in the scratch folder, whose server and outputs will be removed at exit.
enter() {
  cd "$scratch/$1" || exit
  workspaces+=("$PWD")
}

# The examples fetch the main branch of the repository around them, so make one of the work tree.
snapshot() {
  git init --quiet --initial-branch=main "$scratch/sluice"
  git ls-files -z | xargs -0 cp --parents --target-directory="$scratch/sluice"
  git -C "$scratch/sluice" add --all
  git -C "$scratch/sluice" -c user.name=checks -c user.email= commit --quiet --message=snapshot
}

# With these, a file compiles once for all variants.
path_mapping=(--experimental_output_paths=strip --modify_execution_info=CppCompile=+supports-path-mapping)
# Every dependent's GCC build takes these, so that they share the disk cache and a precompiled header.
gcc_flags=(-c opt --force_pic --repo_env=SLUICE_PRECOMPILE=opt)

test_dependent() { "$root/tools/bazel" test "${path_mapping[@]}" "${gcc_flags[@]}" //...; }
lint_dependent() { "$python" "$root/tools/tidy.py" "${gcc_flags[@]}"; }
