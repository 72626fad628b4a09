#include "python/core/values.h"

#include <string>

#include "core/error/error.h"
#include "core/tensor/dtype_set.h"

namespace sluice::python {
namespace {

namespace nb = nanobind;

nb::object NumpyArray(nb::handle object, std::string_view dtype) {
  return nb::module_::import_("numpy").attr("asarray")(object, nb::str(dtype.data(), dtype.size()));
}

[[noreturn]] void Refuse(nb::handle object, std::string_view name, std::string_view expected) {
  throw nb::type_error(
      absl::StrCat("'", name, "' is ", nb::inst_name(object).c_str(), ": expected ", expected)
          .c_str());
}

bool IsListOrTuple(nb::handle object) {
  return nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object);
}

bool HoldsNumbers(nb::handle object) {
  if (!nb::hasattr(object, "dtype")) return false;
  const nb::object kind = nb::getattr(object.attr("dtype"), "kind", nb::str("f"));
  return std::string_view("OUST").find(nb::str(kind).c_str()) == std::string_view::npos;
}

// A column of text from pandas has NaN or None for a gap, which ONNX Runtime also takes as its str.
std::string Utf8Of(nb::handle element) {
  if (nb::bytes bytes; nb::try_cast(element, bytes)) return {bytes.c_str(), bytes.size()};
  const nb::str text(element);
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) throw nb::python_error();
  return {data, static_cast<size_t>(size)};
}

Tensor ReadStrings(nb::handle object, std::string_view name) {
  if (!IsListOrTuple(object) && !nb::isinstance<nb::str>(object) &&
      !nb::isinstance<nb::bytes>(object) && !nb::hasattr(object, "__array__")) {
    Refuse(object, name, "strings, in an array or a list");
  }
  const nb::object array = NumpyArray(object, "object");
  Shape shape;
  for (const nb::handle size : array.attr("shape")) shape.push_back(nb::cast<int64_t>(size));
  std::vector<std::string> strings;
  for (const nb::handle element : array.attr("flat")) {
    Require(!IsListOrTuple(element) && !nb::isinstance(element, array.type()), "'", name,
            "' has rows of different lengths");
    strings.push_back(Utf8Of(element));
  }
  return OrThrow(Tensor::FromStrings(std::move(shape), std::move(strings)));
}

// Python's numbers have no width, so they take that of the model.
Tensor ReadColumn(const nb::list& items, DType dtype, std::string_view name,
                  BorrowedArrays& borrowed) {
  const char* number_method = kFloats.contains(dtype) ? "__float__" : "__index__";
  for (const nb::handle item : items) {
    const bool is_text = nb::isinstance<nb::str>(item);
    if (dtype == DType::kString ? !is_text : is_text || !nb::hasattr(item, number_method))
      Refuse(item, name, Name(dtype));
  }
  return dtype == DType::kString ? ReadStrings(items, name)
                                 : borrowed.Read(NumpyArray(items, Name(dtype)), name);
}

Tensor ReadMap(nb::handle object, const TensorSpec& spec, std::string_view name,
               BorrowedArrays& borrowed) {
  if (!nb::isinstance<nb::dict>(object)) Refuse(object, name, "a dict");
  const auto map = nb::borrow<nb::dict>(object);
  const std::string part(name);
  return OrThrow(Tensor::Map(
      ReadColumn(map.keys(), spec.contents[0].dtype, "a key of " + part, borrowed),
      ReadColumn(map.values(), spec.contents[1].dtype, "a value of " + part, borrowed)));
}

Tensor ReadSequence(nb::handle object, const TensorSpec& spec, std::string_view name,
                    BorrowedArrays& borrowed) {
  if (!IsListOrTuple(object)) Refuse(object, name, "a list");
  std::vector<Tensor> items;
  for (const nb::handle item : object) {
    items.push_back(
        ReadValue(item, spec.contents[0], absl::StrCat(name, "[", items.size(), "]"), borrowed));
  }
  return InContext([&] { return absl::StrCat("'", name, "'"); },
                   [&] { return OrThrow(Tensor::Sequence(std::move(items))); });
}

nb::list ToList(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return nb::cast<nb::list>(ToNumpy(tensor).attr("tolist")());
  nb::list list;
  for (const std::string_view text : tensor.strings()) {
    PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), nullptr);
    if (decoded == nullptr)
      Invalid("it has a string that is not UTF-8: ", nb::str(nb::python_error().value()).c_str());
    list.append(nb::steal(decoded));
  }
  return list;
}

nb::object ToStrings(const Tensor& tensor) {
  nb::list shape;
  for (const int64_t size : tensor.shape()) shape.append(size);
  return NumpyArray(ToList(tensor), "object").attr("reshape")(shape);
}

nb::dict ToDict(const nb::list& keys, const Tensor& map) {
  const nb::list values = ToList(map.items()[1]);
  nb::dict dict;
  for (size_t i = 0; i < keys.size(); ++i) dict[keys[i]] = values[i];
  return dict;
}

nb::list ToSequence(const Tensor& sequence) {
  nb::list list;
  const void* last_keys = nullptr;  // A classifier's maps all share theirs.
  nb::list keys;
  for (const Tensor& item : sequence.items()) {
    if (item.dtype() != DType::kMap) {
      list.append(ToValue(item));
      continue;
    }
    const Tensor& own_keys = item.items()[0];
    if (std::exchange(last_keys, own_keys.data()) != own_keys.data() ||
        std::cmp_not_equal(keys.size(), own_keys.size())) {
      keys = ToList(own_keys);
    }
    list.append(ToDict(keys, item));
  }
  return list;
}

}  // namespace

Tensor ReadValue(nb::handle object, const TensorSpec& spec, std::string_view name,
                 BorrowedArrays& borrowed) {
  const bool is_boxed = spec.dtype == DType::kString || !spec.contents.empty();
  if (object.is_none() && (spec.optional || is_boxed)) return Tensor::None();
  if (spec.dtype == DType::kSequence) return ReadSequence(object, spec, name, borrowed);
  if (spec.dtype == DType::kMap) return ReadMap(object, spec, name, borrowed);
  if (spec.dtype == DType::kString && !HoldsNumbers(object)) return ReadStrings(object, name);
  return borrowed.Read(object, name);
}

nb::object ToValue(Tensor tensor) {
  switch (tensor.dtype()) {
    case DType::kString:
      return ToStrings(tensor);
    case DType::kSequence:
      return ToSequence(tensor);
    case DType::kMap:
      return ToDict(ToList(tensor.items()[0]), tensor);
    case DType::kNone:
      return nb::none();
    default:
      return ToNumpy(std::move(tensor));
  }
}

}  // namespace sluice::python
