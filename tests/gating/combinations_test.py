"""Several features at once: `needs`, `exclude`, `include` and `pairwise`."""

import itertools
import json
import random
import subprocess

NEEDS = """
    GPU = feature(name = "gpu", flag = Label(":gpu"), variants = {
        "fused": variant(needs = [one_of(SIMD, ["wide"])]),
        "plain": variant(),
    })
    MATRIX, _rule = matrix([GPU, SIMD])
"""


def tables(index, sizes, needs=(), switches=(), **arguments):
    """Features f0... with variants v0... A need is (feature, variant, other, variants)."""
    text = ""
    for f, size in enumerate(sizes):
        rows = ""
        for v in range(size):
            own = [
                f"one_of(F{index}_{other}, {some})" for *who, other, some in needs if who == [f, v]
            ]
            rows += f'"v{v}": variant(needs = [{", ".join(own)}]), '
        switch = f"S{f}" if f in switches else None
        text += f'F{index}_{f} = feature(name = "f{f}", flag = Label(":flag{f}"), '
        text += f"switch = {switch!r}, variants = {{{rows}}})\n"
    features = ", ".join(f"F{index}_{f}" for f in range(len(sizes)))
    keywords = "".join(f", {key} = {value}" for key, value in arguments.items())
    return text + f"M{index}, _rule{index} = matrix([{features}]{keywords})\n"


def describe(workspace, package, matrices):
    build = "".join(f'load(":defs.bzl", "M{index}")\n' for index in range(len(matrices)))
    build += "".join(f'M{index}.describe("d{index}")\n' for index in range(len(matrices)))
    here = package(build, "".join(tables(index, **each) for index, each in enumerate(matrices)))
    workspace.bazel("build", f"{here}:all")
    scripts = [workspace.root / f"bazel-bin/{here[2:]}/d{i}.sh" for i in range(len(matrices))]
    return [json.loads(subprocess.check_output([script, "--json"])) for script in scripts]


def valid_rows(sizes, needs=(), exclude=(), **_):
    def is_valid(row):
        met = all(row[f] != f"v{v}" or row[other] in some for f, v, other, some in needs)
        named = {f"f{f}": variant for f, variant in enumerate(row)}
        return met and not any(all(named[f] in some for f, some in e.items()) for e in exclude)

    return list(filter(is_valid, itertools.product(*[[f"v{v}" for v in range(n)] for n in sizes])))


def pairs(rows):
    return {pair for row in rows for pair in itertools.combinations(enumerate(row), 2)}


def built_rows(description):
    return [tuple(build["variants"].values()) for build in description["builds"]]


def random_matrix(rng):
    sizes = [rng.randint(1, 4) for _ in range(rng.randint(1, 6))]

    def some(f):
        return [f"v{v}" for v in rng.sample(range(sizes[f]), rng.randint(1, max(1, sizes[f] - 1)))]

    needs = [
        (f, rng.randrange(sizes[f]), other, some(other))
        for other, f in itertools.combinations(range(len(sizes)), 2)
        if rng.random() < 0.2
    ]
    exclude = [
        {
            f"f{f}": some(f)
            for f in rng.sample(range(len(sizes)), min(len(sizes), rng.randint(2, 3)))
        }
        for _ in range(rng.randint(0, 3))
    ]
    return {"sizes": sizes, "needs": needs, "exclude": exclude, "pairwise": rng.random() < 0.8}


def test_builds_are_valid_and_cover_every_valid_pair(workspace, package):
    rng = random.Random(workspace.version)
    matrices = [each for each in (random_matrix(rng) for _ in range(120)) if valid_rows(**each)]
    assert len(matrices) > 60
    for each, description in zip(matrices, describe(workspace, package, matrices), strict=True):
        valid, built = valid_rows(**each), built_rows(description)
        assert len(set(built)) == len(built), each
        assert set(built) <= set(valid), each
        assert pairs(built) == pairs(valid), each
        if not each["pairwise"] or len(each["sizes"]) == 1:
            assert built == valid, each


def test_pairwise_takes_few_builds_and_crosses_switches_on_top(workspace, package):
    four = {"sizes": [4, 3, 2, 2], "exclude": [{"f0": ["v0"], "f1": ["v0"]}], "switches": [0, 1, 2]}
    four["needs"] = [(1, 2, 0, ["v0", "v1", "v2"])]
    twelve = {"sizes": [3] * 12, "switches": range(12)}
    small, large = describe(
        workspace, package, [each | {"pairwise": True} for each in [four, twelve]]
    )
    assert len(valid_rows(**four)) == 40
    assert len(small["builds"]) <= 11
    assert {len(build["cells"]) for build in small["builds"]} == {8}

    assert len(large["builds"]) <= 20
    cells = [cell.split("-") for build in large["builds"] for cell in build["cells"]]
    assert len(pairs(cells)) == 66 * 6 * 6
    assert len(cells) <= 10 * len(large["builds"])


def test_flags_never_skip_a_whole_pairwise_matrix(workspace, package):
    arguments = {
        "sizes": [2, 2, 2],
        "pairwise": True,
        "include": [{"f0": "v1", "f1": "v1", "f2": "v1"}],
    }
    here = package(
        """
        load(":defs.bzl", "F0_0", "F0_1", "F0_2", "M0")
        [feature_targets(each) for each in [F0_0, F0_1, F0_2]]
        M0.test(name = "t", binary = "//:show")
        """,
        tables(0, **arguments),
    )

    def flags(build):
        return [f"--{here}:flag{f}={variant}" for f, variant in enumerate(build.split("-"))]

    cells = workspace.cells(f"{here}:t", *flags("v1-v1-v1"))
    assert [cell for cell in cells if cells[cell] is not None] == ["v1-v1-v1"]
    unbuilt = next(row for row in map("-".join, valid_rows([2, 2, 2])) if row not in cells)
    message = workspace.fails("test", f"{here}:t", *flags(unbuilt))
    assert f"no build of this pairwise matrix has {' '.join(flags(unbuilt))}" in message


def test_no_build_requires_two_cpus(workspace, package):
    here = package(
        'load(":defs.bzl", "M")\nM.describe("describe")',
        """
        def per_cpu(name, arm):
            return feature(name = name, flag = Label(name + "_flag"), variants = {
                "x86": variant(requires = [Label("@platforms//cpu:x86_64")]),
                "arm": variant(requires = [Label("@platforms//cpu:" + arm)]),
            })
        M, _rule = matrix([per_cpu("a", "arm64"), per_cpu("b", "aarch64"), SIMD], pairwise = True)
        """,
    )
    builds = json.loads(workspace.bazel("run", f"{here}:describe", "--", "--json"))["builds"]
    expected = [f"{cpu}-{cpu}-{simd}" for cpu in ["x86", "arm"] for simd in ["narrow", "wide"]]
    assert [build["name"] for build in builds] == expected


def test_needs(workspace, package):
    here = package(
        """
        load(":defs.bzl", "GPU", "MATRIX")
        feature_targets(GPU)
        text(name = "name", words = if_variant(GPU, ["fused"], ["fused"], ["plain"]))
        MATRIX.test(name = "t", binary = "//:show", data = [":name"], args = ["$(rootpath :name)"])
        """,
        NEEDS,
    )
    for flags, by_default in [([], "plain\n"), (["--//:simd=wide"], "fused\n")]:
        workspace.bazel("build", f"{here}:name", *flags)
        assert (workspace.root / f"bazel-bin/{here[2:]}/name.txt").read_text() == by_default

    fused = f"--{here}:gpu=fused"
    need = f"gpu: {fused} needs simd to be 'wide', but it is 'narrow'"
    assert f"{need} by default" in workspace.fails("build", f"{here}:name", fused)
    for target in ["name", "t"]:
        message = workspace.fails("build", f"{here}:{target}", fused, "--//:simd=narrow")
        assert f"{need} (--//:simd=narrow)" in message
    expected = {"fused-wide": "fused", "plain-narrow": None, "plain-wide": None}
    assert workspace.cells(f"{here}:t", fused) == expected


def test_description_gives_a_job_its_flags(workspace, package):
    here = package('BOTH.describe("describe")\nBOTH.test(name = "t", binary = "//:show")')
    assert workspace.bazel("run", f"{here}:describe").splitlines()[:5] == [
        "FEATURE  FLAG          SWITCH     VARIANT  DEFAULT  MACROS      NEEDS",
        "audit    --//:edition  APP_AUDIT  lab      on       APP_STRICT",
        "                                  release  absent",
        "simd     --//:simd     none       narrow   on       LEVEL=1",
        "                                  wide     on       LEVEL=2",
    ]
    job = json.loads(workspace.bazel("run", f"{here}:describe", "--", "--json"))["builds"][1]
    cells = workspace.cells(f"{here}:t", *job["flags"].split())
    assert {cell for cell in cells if cells[cell] is not None} == set(job["cells"])
    assert job["cells"] == ["lab.on-wide", "lab.off-wide"]
    assert workspace.run("run", f"{here}:describe", "--", "--yaml").returncode == 2
