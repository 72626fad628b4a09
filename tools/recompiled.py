"""Checks that a change of variant recompiles only the gated files."""

import itertools
import sys

from compile_actions import compile_actions

VARIANTS = ["stock", "mkl", "mkl_threadpool", "no_onednn"]
LARGEST_SHARE = 0.15
GATED = (
    "kernels/onednn/",
    "config/onednn.cc",
    "_runtime.cc",
    "/openmp_",
    "pool_team",
    "eigen_pool",
)


def main() -> int:
    actions = {name: compile_actions("//cli:sluice", f"--config={name}") for name in VARIANTS}
    worst = 0.0
    for before, after in itertools.permutations(VARIANTS, 2):
        known = {action.key for action in actions[before]}
        changed = [action.source for action in actions[after] if action.key not in known]
        print(f"{before} to {after}: {len(changed)} of {len(actions[after])} files")
        if strays := [source for source in changed if not any(part in source for part in GATED)]:
            print("not gated, yet recompiled:", *strays)
            return 1
        worst = max(worst, len(changed) / len(actions[after]))
    print(f"at most {worst:.1%} of compile actions")
    return 0 if 0 < worst < LARGEST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
