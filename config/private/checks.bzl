"""Checks of a user's arguments, whose messages name the field."""

visibility("//config/...")

def _shown(value):
    return "feature " + value.name if hasattr(value, "flag") else repr(value)

def check(field, value, holds, expected):
    if not holds:
        fail("%s is %s: expected %s" % (field, _shown(value), expected))

def check_list(field, values, is_valid, expected):
    check(field, values, type(values) in ["list", "tuple"], "a list, in which each is " + expected)
    for value in values:
        if not is_valid(value):
            fail("%s has %s: expected %s" % (field, _shown(value), expected))

def check_known(field, names, known):
    known = list(known)
    check_list(field, names, lambda name: name in known, "one of " + ", ".join(known))

def is_made_of(value, punctuation):
    return type(value) == "string" and value and all([c.isalnum() or c in punctuation for c in value.elems()])

def is_identifier(value):
    return is_made_of(value, "_") and not value[0].isdigit()

def is_qualified_name(value):
    return type(value) == "string" and "::" in value and all([is_identifier(part) for part in value.split("::")])
