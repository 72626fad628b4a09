// A model's inputs, from the user's files or made up.

#pragma once

#include "cli/commands.h"
#include "cli/json.h"

namespace sluice::cli {

// A file of the right kind but another width, such as float64 for float32, is converted with a
// note, unless that would change its values by more than rounding.
Feeds ReadInputs(const Session& session, const Arguments& arguments);

// The same; or, if no file is given, seeded values. Each size that has a range is `step` into it.
Feeds ReadOrMakeUpInputs(const Session& session, const Arguments& arguments,
                         std::optional<int64_t> step = std::nullopt);

// The name, dtype and shape of each input that ReadOrMakeUpInputs made up.
Json ListMadeUp(const Feeds& feeds, const Arguments& arguments);

// Tells people of that list, unless it is empty: a model's time may depend on its inputs.
void PrintMadeUp(const Json& list);

// How many steps the longest range has. None if no size has a range.
std::optional<int64_t> CountSteps(const Session& session, const Arguments& arguments);

}  // namespace sluice::cli
