# The layers that may use the planner. No back end is among them.
package_group(
    name = "above_the_planner",
    packages = [
        "//core/executor",
        "//core/passes",
        "//core/plan",
        "//core/session",
        "//core/tuning",
        "//tests/...",
    ],
)
