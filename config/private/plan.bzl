"""Lists the builds and cells of a matrix.

A build has a variant for each feature. A cell is a build with a state for each of its switches.
"""

load(":checks.bzl", "check", "check_known", "check_list")
load(":combinations.bzl", "every_row", "is_possible", "matches", "pairwise_rows")
load(":labels.bzl", "in_capitals")
load(":table.bzl", "check_feature", "macro_name")

visibility("//config/...")

_MOST_BUILDS = 1024

# A pairwise matrix covers the pairs of any more switches than this, and not their whole product.
_MOST_SWITCHES_CROSSED = 4

_STATES = ["on", "off"]

# The aliases in @platforms.
_OTHER_NAMES = {"arm": "aarch32", "arm64": "aarch64", "macos": "osx"}

def make_plan(features, exclude = [], include = [], pairwise = False):
    """Checks the arguments of matrix(), and works out what it runs.

    Args:
      features: as in matrix().
      exclude: as in matrix().
      include: as in matrix().
      pairwise: as in matrix().

    Returns:
      A struct of `features` by name, `builds`, the `forbidden` patterns, and whether it `is_reduced` to pairs.
    """
    _check_features(features)
    check("matrix: pairwise", pairwise, type(pairwise) == "bool", "True or False")
    options = {feature.name: feature.variants.keys() for feature in features}
    forbidden = _unmet_needs(features) + _different_platforms(features) + _patterns("matrix: exclude", exclude, options)
    if not is_possible(options, forbidden):
        fail("matrix: `exclude` and the variants' `needs` leave no build")

    seeds = []
    for pattern in _patterns("matrix: include", include, options):
        check("matrix: an entry of include", pattern, is_possible(options | pattern, forbidden), "one that `exclude` and `needs` allow")
        seeds += [row for row in every_row(pattern) if is_possible(options | {name: [row[name]] for name in row}, forbidden)]

    is_reduced = pairwise and len(features) > 2
    rows = pairwise_rows(options, forbidden, seeds) if is_reduced else every_row(options, forbidden, _MOST_BUILDS)
    if not rows:
        fail("matrix: these features have more than %d builds; set pairwise = True, or use `exclude`" % _MOST_BUILDS)

    switches = [[f.name for f in features if f.switch and f.variants[row[f.name]].built] for row in rows]
    states = {count: _states(count, pairwise) for count in {len(names): None for names in switches}}
    return struct(
        features = {feature.name: feature for feature in features},
        forbidden = forbidden,
        is_reduced = is_reduced,
        builds = [_build(features, row, names, states[len(names)]) for row, names in zip(rows, switches)],
    )

def _check_features(features):
    check("matrix: features", features, type(features) in ["list", "tuple"] and features, "a list of at least one feature")
    owners = {}
    for index, feature in enumerate(features):
        check_feature("matrix: features[%d]" % index, feature)
        claims = [("name", in_capitals(feature)), ("flag", feature.flag), ("switch", feature.switch)]
        for claim in claims + [("macro", macro_name(macro)) for macro in feature.macros]:
            owner = owners.setdefault(claim, index)
            if claim[1] and owner != index:
                fail("matrix: features %s and %s share the %s %s" % ((features[owner].name, feature.name) + claim))

def _unmet_needs(features):
    patterns = []
    for feature in features:
        for name, row in feature.variants.items():
            for need in row.needs:
                if need.feature.flag not in [other.flag for other in features]:
                    fail("variant '%s' of %s needs %s, so cells have to set both: use matrix() with both among its features" %
                         (name, feature.name, need.feature.name))
                rest = [variant for variant in need.feature.variants if variant not in need.variants]
                patterns.append({feature.name: [name], need.feature.name: rest})
    return patterns

def _cpus_and_systems(row):
    """Only for these constraints does a label say which others it rules out."""
    targets = [str(constraint).partition("@platforms//")[2].partition(":") for constraint in row.requires]
    return {setting: _OTHER_NAMES.get(value, value) for setting, _, value in targets if setting in ["cpu", "os"]}

def _different_platforms(features):
    rows = [(f.name, name, _cpus_and_systems(row)) for f in features for name, row in f.variants.items() if row.requires]
    return [
        {feature: [variant], other: [other_variant]}
        for feature, variant, ours in rows
        for other, other_variant, theirs in rows
        if feature < other and ours | theirs != theirs | ours
    ]

def _patterns(field, entries, words):
    """Makes patterns of a user's entries: a word, or a dict from features to a word or a list of them."""
    check_list(field, entries, lambda entry: type(entry) in ["string", "dict"] and entry, '"VARIANT" or {"FEATURE": "VARIANT", ...}')
    patterns = []
    for entry in entries:
        if type(entry) == "string":
            check_known(field, [entry], {word: None for some in words.values() for word in some})
            owners = [name for name in words if entry in words[name]]
            if len(owners) > 1:
                fail("%s has %r, which fits %s: write %r" % (field, entry, " and ".join(owners), {owners[0]: entry}))
            entry = {owners[0]: entry}
        check_known(field, entry.keys(), words)
        pattern = {name: [value] if type(value) == "string" else value for name, value in entry.items()}
        for name, values in pattern.items():
            check_known("%s[%r]" % (field, name), values, words[name])
        patterns.append(pattern)
    return patterns

def _states(count, pairwise):
    options = {index: _STATES for index in range(count)}
    rows = pairwise_rows(options) if pairwise and count > _MOST_SWITCHES_CROSSED else every_row(options)
    return [row.values() for row in rows]

def _build(features, variants, switches, rows_of_states):
    def cell(switched):
        parts = [variant + ("." + switched[name] if name in switched else "") for name, variant in variants.items()]
        fixed = {f.name: "on" if f.variants[variants[f.name]].built else "off" for f in features}
        return struct(name = "-".join(parts), parts = dict(zip(variants, parts)), states = fixed | switched)

    return struct(
        name = "-".join(variants.values()),
        variants = variants,
        requires = {constraint: None for f in features for constraint in f.variants[variants[f.name]].requires}.keys(),
        cells = [cell(dict(zip(switches, states))) for states in rows_of_states],
    )

def cells_in_only(name, plan, only):
    """Applies a test's `only`.

    Args:
      name: the test's, for messages.
      plan: from make_plan().
      only: as the user gave it.

    Returns:
      A dict whose keys are the names of the cells that remain.
    """
    if only == None:
        return {cell.name: None for build in plan.builds for cell in build.cells}

    # For each feature, a word and the parts of cells' names that it stands for.
    meanings = {feature: {} for feature in plan.features}
    for build in plan.builds:
        for cell in build.cells:
            for feature, part in cell.parts.items():
                states = [cell.states[feature]] if plan.features[feature].switch else []
                for word in [part, build.variants[feature]] + states:
                    meanings[feature].setdefault(word, {})[part] = None
    patterns = [
        {feature: [part for word in words for part in meanings[feature][word]] for feature, words in pattern.items()}
        for pattern in _patterns(name + ": only", only, meanings)
    ]
    cells = {
        cell.name: None
        for build in plan.builds
        for cell in build.cells
        if any([matches(pattern, cell.parts) for pattern in patterns])
    }
    check(name + ": only", only, cells, "it to fit a cell; a pairwise matrix has the builds in its `include` for certain")
    return cells
