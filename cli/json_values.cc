#include "cli/json_values.h"

#include <cmath>

#include "absl/strings/numbers.h"
#include "core/elementwise/copy.h"
#include "core/formats/file.h"
#include "core/tensor/boxed.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/storage.h"

namespace sluice::cli {
namespace {

using Leaves = std::vector<const Json*>;

constexpr DTypeSet kWhole = kIntegers | kNarrowIntegers;

void Expect(bool holds, const Json& found, std::string_view expected) {
  if (holds) return;
  Invalid("it has ",
          found.is_structured() ? absl::StrCat("an ", found.type_name()) : Dump(found, -1),
          " where it should have ", expected);
}

// Refuses a number that `dtype` cannot hold.
template <class T>
Tensor NumbersOf(const Leaves& leaves, const Shape& shape, DType dtype) {
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  const Tensor wide = NewTensor(DTypeOf<T>(), shape);
  T* const numbers = wide.data<T>();
  for (size_t i = 0; i < leaves.size(); ++i) {
    const Json& leaf = *leaves[i];
    if constexpr (kIsFloat) {
      Expect(leaf.is_number() || leaf.is_null(), leaf, "a number");
      numbers[i] = leaf.is_null() ? NAN : leaf.get<T>();
    } else {
      Expect(leaf.is_number_integer() && absl::SimpleAtoi(leaf.dump(), &numbers[i]), leaf,
             Name(dtype));
    }
  }
  Tensor tensor = AsContiguous(wide, dtype);
  const std::vector<T> kept = ValuesAs<T>(tensor);
  for (size_t i = 0; i < kept.size(); ++i)
    Expect(kIsFloat ? !std::isinf(kept[i]) : kept[i] == numbers[i], *leaves[i], Name(dtype));
  return tensor;
}

Tensor TensorOf(const Leaves& leaves, const Shape& shape, DType dtype) {
  if (dtype == DType::kString) {
    std::vector<std::string> strings;
    for (const Json* leaf : leaves) {
      Expect(leaf->is_string(), *leaf, "a string");
      strings.push_back(leaf->get<std::string>());
    }
    return NewStrings(shape, std::move(strings));
  }
  if (dtype == DType::kBool) {
    Tensor flags = NewTensor(dtype, shape);
    for (size_t i = 0; i < leaves.size(); ++i) {
      Expect(leaves[i]->is_boolean(), *leaves[i], "true or false");
      flags.data<bool>()[i] = leaves[i]->get<bool>();
    }
    return flags;
  }
  if (dtype == DType::kUint64) return NumbersOf<uint64_t>(leaves, shape, dtype);
  return kWhole.contains(dtype) ? NumbersOf<int64_t>(leaves, shape, dtype)
                                : NumbersOf<double>(leaves, shape, dtype);
}

Tensor ReadTensor(const Json& json, DType dtype) {
  Shape shape;
  Leaves level = {&json};
  while (!level.empty() && level[0]->is_array()) {
    shape.push_back(std::ssize(*level[0]));
    CheckShape(shape);
    for (const Json* row : std::exchange(level, {})) {
      Require(row->is_array() && std::ssize(*row) == shape.back(), "its rows differ in length");
      for (const Json& element : *row) level.push_back(&element);
    }
  }
  return TensorOf(level, shape, dtype);
}

Tensor ReadMap(const Json& json, DType key_type, DType value_type) {
  Expect(json.is_object(), json, "an object");
  std::vector<std::string> names;
  std::vector<int64_t> numbers;
  Leaves values;
  for (const auto& [key, value] : json.items()) {
    names.push_back(key);
    Require(key_type == DType::kString || (absl::SimpleAtoi(key, &numbers.emplace_back()) &&
                                           absl::StrCat(numbers.back()) == key),
            "it has the key '", key, "': expected a whole number, written plainly");
    values.push_back(&value);
  }
  const Shape shape = {std::ssize(values)};
  return NewMap(
      key_type == DType::kString ? NewStrings(shape, std::move(names)) : VectorOf(numbers),
      TensorOf(values, shape, value_type));
}

Tensor ReadValue(const Json& json, const TensorSpec& spec) {
  if (spec.optional && json.is_null()) return Tensor::None();
  if (spec.dtype == DType::kMap)
    return ReadMap(json, spec.contents[0].dtype, spec.contents[1].dtype);
  if (spec.dtype != DType::kSequence) return ReadTensor(json, spec.dtype);
  Expect(json.is_array(), json, "an array");
  std::vector<Tensor> items;
  for (const Json& item : json) items.push_back(ReadValue(item, spec.contents[0]));
  return NewSequence(std::move(items));
}

// In row-major order.
Json ElementsOf(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) return tensor.strings();
  if (dtype == DType::kBool) {
    const std::vector<uint8_t> flags = ValuesAs<uint8_t>(tensor);
    return std::vector<bool>(flags.begin(), flags.end());
  }
  if (dtype == DType::kUint64) return ValuesAs<uint64_t>(tensor);
  return kWhole.contains(dtype) ? Json(ValuesAs<int64_t>(tensor)) : Json(ValuesAs<double>(tensor));
}

Json Nested(std::span<const int64_t> shape, Json::iterator& next) {
  if (shape.empty()) return std::move(*next++);
  Json rows = Json::array();
  for (int64_t i = 0; i < shape[0]; ++i) rows.push_back(Nested(shape.subspan(1), next));
  return rows;
}

}  // namespace

Tensor ReadJsonValue(const std::filesystem::path& path, const TensorSpec& spec) {
  return InContext([&] { return absl::StrCat("cannot read '", path.string(), "'"); },
                   [&] {
                     const InputFile file(path);
                     try {
                       return ReadValue(Json::parse(file.Head(file.size())), spec);
                     } catch (const Json::exception& error) {
                       Invalid("it is not JSON in UTF-8: ", error.what());
                     }
                   });
}

Json ToJson(const Tensor& value) {
  const std::span<const Tensor> items = value.items();
  Json json;
  if (value.dtype() == DType::kSequence) {
    json = Json::array();
    for (const Tensor& item : items) json.push_back(ToJson(item));
  } else if (value.dtype() == DType::kMap) {
    json = Json::object();
    const Json values = ElementsOf(items[1]);
    auto next = values.begin();
    for (const Json& key : ElementsOf(items[0]))
      json[key.is_string() ? key.get<std::string>() : key.dump()] = *next++;
  } else if (value.dtype() != DType::kNone) {
    Json elements = ElementsOf(value);
    auto next = elements.begin();
    json = value.size() == 0 ? Json::array() : Nested(value.shape(), next);
  }
  return json;
}

}  // namespace sluice::cli
