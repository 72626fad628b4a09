# Reports the directives that test a macro which the file will not get. In POSIX awk, so that an
# adopter builds no tool for it. macro_check.bzl sets these on the command line:
#
#   target            the label, for messages
#   missing_here      MACRO=FEATURE ... that the target's own sources do not get
#   missing_in_users  the same, for the targets that depend on it
#   role              of the files after it: public, private, or borrowed from a dependency's `srcs`

function read_pairs(text, feature_of,    pairs, count, pair) {
  for (count = split(text, pairs, " "); count > 0; count--) {
    split(pairs[count], pair, "=")
    feature_of[pair[1]] = pair[2]
  }
}

# Drops comments and literals. `closer` is what ends one that is still open from an earlier line.
function code_of(text,    code, at, token) {
  while (text != "") {
    if (closer != "") {
      if (!(at = index(text, closer))) break
      text = substr(text, at + length(closer))
      closer = ""
    } else if (match(text, /\/\*|\/\/|R"[^ ()"]*\(|"([^"\\]|\\.)*"|'\\?"'/)) {
      code = code substr(text, 1, RSTART - 1) " "
      token = substr(text, RSTART, RLENGTH)
      text = token == "//" ? "" : substr(text, RSTART + RLENGTH)
      if (token == "/*") closer = "*/"
      if (token ~ /^R/) closer = ")" substr(token, 3, length(token) - 3) "\""
    } else {
      return code text
    }
  }
  return code
}

function note_directive(code, text,    words, count, i, included, own) {
  sub(/^[ \t]*#[ \t]*/, "", code)
  count = split(code, words, /[^A-Za-z0-9_]+/)
  if (words[1] == "include" && split(text, included, /["<>]/) > 1) includes[file, included[2]] = 1
  if (words[1] !~ /^((el)?if(n?def)?|define)$/) return
  # The name that a #define gives, and its parameters, are its own.
  if (match(code, /^define[ \t]+[A-Za-z0-9_]+(\([^)]*\))?/)) own = substr(code, 1, RLENGTH) " "
  for (i = 2; i <= count; i++) {
    if (own ~ "[ \t(,]" words[i] "[ \t(),]") continue
    if ((words[i] in not_here || words[i] in not_in_users) && !seen[file, line, words[i]]++) {
      uses[++use_count] = file SUBSEP line SUBSEP words[i]
    }
  }
}

# Marks every file that a marked one includes.
function spread(marked,    changed, key, edge, other) {
  do {
    changed = 0
    for (key in includes) {
      split(key, edge, SUBSEP)
      if (!marked[edge[1]]) continue
      sub(/^(\.\.?\/)+/, "", edge[2])
      for (other in marked) {
        if (!marked[other] && substr("/" other, length(other) - length(edge[2]) + 1) == "/" edge[2]) {
          changed = marked[other] = 1
        }
      }
    }
  } while (changed)
}

function report(use, problem) {
  printf "%s:%d: error: %s\n", use[1], use[2], problem
  status = 1
}

FNR == 1 {
  read_pairs(missing_here, not_here)
  read_pairs(missing_in_users, not_in_users)
  file = substr(FILENAME, 3)
  public[file] = role == "public"
  compiled[file] = role != "borrowed"
  closer = spliced = statement = ""
  sub(/^\357\273\277/, "")
}

{
  sub(/\r$/, "")
  if (spliced == "" && statement !~ /[^ \t]/) line = FNR
  if (sub(/\\$/, "")) {
    spliced = spliced $0
    next
  }
  statement = statement code_of(spliced $0)
  if (closer == "" && statement ~ /^[ \t]*#/) note_directive(statement, spliced $0)
  if (closer == "") statement = ""
  spliced = ""
}

END {
  spread(public)
  spread(compiled)
  for (n = 1; n <= use_count; n++) {
    split(uses[n], use, SUBSEP)
    if (public[use[1]]) {
      report(use, "a public header of " target " tests " use[3] ", a macro of the feature " \
        not_in_users[use[3]] ". Its users do not get that macro, so they would see other code than " \
        "the library does. Move the test into a source file.")
    } else if (compiled[use[1]] && use[3] in not_here) {
      report(use, target " tests " use[3] ", but does not get the macros of the feature " \
        not_here[use[3]] ", so the test is silently false. Make it a gated_library, or add " \
        "feature_macros() to its local_defines.")
    }
  }
  exit status
}
