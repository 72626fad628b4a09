"""Chooses rows, each with one value for every key.

`options` maps each key to its values. `forbidden` is a list of patterns; a pattern maps some keys
to some of their values, and matches a row that has one of those at each of its keys.
"""

visibility("//config/...")

_FOREVER = range(2147483647)  # Starlark has no `while`.

def matches(pattern, row):
    return all([row[key] in values for key, values in pattern.items()])

def _ways_out(pattern, options):
    """Returns (key, values) for each way to avoid the pattern, or None if no row can match it."""
    ways = []
    for key, values in pattern.items():
        rest = [value for value in options[key] if value not in values]
        if len(rest) == len(options[key]):
            return None
        if rest:
            ways.append((key, rest))
    return ways

def is_possible(options, forbidden):
    """Whether any row avoids all the patterns.

    Args:
      options: see above.
      forbidden: see above.

    Returns:
      A bool, from a depth-first search that takes the tightest pattern first.
    """
    stack = [(options, forbidden)]
    for _ in _FOREVER:
        if not stack:
            break
        options, forbidden = stack.pop()
        threats = [(pattern, _ways_out(pattern, options)) for pattern in forbidden]
        threats = [threat for threat in threats if threat[1] != None]
        if not threats:
            return True
        remaining = [pattern for pattern, _ in threats]
        stack += [(options | {key: rest}, remaining) for key, rest in min([ways for _, ways in threats], key = len)]
    return False

def _narrowed(options, row):
    return options | {key: [value] for key, value in row.items()}

def every_row(options, forbidden = [], limit = None):
    """Lists the valid rows.

    Args:
      options: see above.
      forbidden: see above.
      limit: how many are too many, if any.

    Returns:
      The rows, or None if there are more than `limit`.
    """
    rows = [{}]
    for key, values in options.items():
        rows = [row | {key: value} for row in rows for value in values]
        rows = [row for row in rows if is_possible(_narrowed(options, row), forbidden)]
        if limit and len(rows) > limit:
            return None
    return rows

def _completed(row, keys, options, forbidden, unmet):
    """Gives each key in turn the valid value that is likely to meet the most unmet values."""
    row = dict(row)

    def promise(key, value):
        total = 0.0
        for other, values in unmet[key][value].items():
            total += int(row[other] in values) if other in row else len(values) / len(options[other])
        return total

    for key in keys:
        if key not in row:
            for value in sorted(options[key], key = lambda value: -promise(key, value)):
                row[key] = value
                if not forbidden or is_possible(_narrowed(options, row), forbidden):
                    break
    return row

def _new_pairs(row, unmet):
    return [(key, other) for key in row for other, values in unmet[key][row[key]].items() if row[other] in values]

def pairwise_rows(options, forbidden = [], seeds = []):
    """Covers every pair of values that some valid row has, greedily and so in few rows.

    Args:
      options: see above, with at least two keys.
      forbidden: see above.
      seeds: valid rows, perhaps partial, that the result has to include.

    Returns:
      The rows, in the order of `options`.
    """

    # The longest lists have the most pairs, so they bound the count of rows: start with them.
    keys = sorted(options, key = lambda key: -len(options[key]))
    unmet = {
        key: {value: {other: list(options[other]) for other in keys if other != key} for value in options[key]}
        for key in keys
    }
    rows = []

    def add(seed):
        attempts = [_completed(seed, order, options, forbidden, unmet) for order in [keys, keys[::-1]]]
        row = max(attempts, key = lambda row: len(_new_pairs(row, unmet)))
        for key, other in _new_pairs(row, unmet):
            unmet[key][row[key]][other].remove(row[other])
        if row not in rows:
            rows.append(row)

    pairs = [
        (key, value, other, other_value)
        for index, key in enumerate(keys)
        for other in keys[index + 1:]
        for value in options[key]
        for other_value in options[other]
    ]
    for seed in seeds:
        add(seed)
    for key, value, other, other_value in pairs:
        seed = {key: value, other: other_value}
        if other_value in unmet[key][value][other] and is_possible(_narrowed(options, seed), forbidden):
            add(seed)
    rows = [{key: row[key] for key in options} for row in rows]
    return sorted(rows, key = lambda row: [options[key].index(value) for key, value in row.items()])
