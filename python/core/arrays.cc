#include "python/core/arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <string>

#include "core/eager/eager.h"
#include "core/error/error.h"
#include "python/core/bindings.h"

namespace sluice::python {
namespace {

namespace nb = nanobind;
using nb::dlpack::dtype_code;

struct Type {
  DType dtype;
  int numpy;
  dtype_code dlpack;
};

constexpr auto kTypes = std::to_array<Type>({
    {DType::kFloat32, NPY_FLOAT32, dtype_code::Float},
    {DType::kFloat64, NPY_FLOAT64, dtype_code::Float},
    {DType::kFloat16, NPY_FLOAT16, dtype_code::Float},
    {DType::kBFloat16, NPY_NOTYPE, dtype_code::Bfloat},
    {DType::kInt8, NPY_INT8, dtype_code::Int},
    {DType::kInt16, NPY_INT16, dtype_code::Int},
    {DType::kInt32, NPY_INT32, dtype_code::Int},
    {DType::kInt64, NPY_INT64, dtype_code::Int},
    {DType::kInt64, NPY_LONGLONG, dtype_code::Int},
    {DType::kUint8, NPY_UINT8, dtype_code::UInt},
    {DType::kUint16, NPY_UINT16, dtype_code::UInt},
    {DType::kUint32, NPY_UINT32, dtype_code::UInt},
    {DType::kUint64, NPY_UINT64, dtype_code::UInt},
    {DType::kUint64, NPY_ULONGLONG, dtype_code::UInt},
    {DType::kBool, NPY_BOOL, dtype_code::Bool},
});

// The types that the package ml_dtypes adds to NumPy.
struct AddOn {
  DType dtype;
  std::string_view name;
};

constexpr auto kAddOns = std::to_array<AddOn>({
    {DType::kBFloat16, "bfloat16"},
    {DType::kFloat8E4M3FN, "float8_e4m3fn"},
    {DType::kFloat8E4M3FNUZ, "float8_e4m3fnuz"},
    {DType::kFloat8E5M2, "float8_e5m2"},
    {DType::kFloat8E5M2FNUZ, "float8_e5m2fnuz"},
    {DType::kFloat8E8M0, "float8_e8m0fnu"},
    {DType::kFloat6E2M3, "float6_e2m3fn"},
    {DType::kFloat6E3M2, "float6_e3m2fn"},
    {DType::kFloat4E2M1, "float4_e2m1fn"},
    {DType::kInt4, "int4"},
    {DType::kUint4, "uint4"},
    {DType::kInt2, "int2"},
    {DType::kUint2, "uint2"},
});

nb::object Checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

PyArrayObject* AsArray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

std::string TypeNameOf(nb::handle array) {
  return nb::str(nb::handle(array.attr("dtype"))).c_str();
}

[[noreturn]] void Refuse(nb::handle object, std::string_view name, std::string_view expected) {
  std::string found = nb::inst_name(object).c_str();
  if (nb::hasattr(object, "dtype")) absl::StrAppend(&found, " of ", TypeNameOf(object));
  throw nb::type_error(absl::StrCat("'", name, "' is ", found, ": expected ", expected,
                                    " of floats, integers or bools in CPU memory")
                           .c_str());
}

// NumPy's own arrays do not go by way of DLPack, which would cost more than the rest of a call.
bool GoesByDLPack(nb::handle object) {
  return !PyArray_Check(object.ptr()) && nb::hasattr(object, "__dlpack__");
}

// Null if it raises.
nb::object CallMethod(nb::handle object, const char* name, const nb::dict& keywords = {}) {
  const nb::object method = object.attr(name);
  const nb::tuple none;
  return nb::steal(
      ParkingAtExit([&] { return PyObject_Call(method.ptr(), none.ptr(), keywords.ptr()); }));
}

enum class Use : uint8_t { kRead, kWrite };

// Null if it raises. An older producer knows fewer keywords.
nb::object ExportByDLPack(nb::handle object, Use use) {
  const auto rejected_a_keyword = [](const nb::object& capsule) {
    if (capsule || PyErr_ExceptionMatches(PyExc_TypeError) == 0) return false;
    PyErr_Clear();
    return true;
  };
  nb::dict keywords;
  keywords["max_version"] = nb::make_tuple(1, 0);
  if (use == Use::kWrite) keywords["copy"] = false;
  nb::object capsule = CallMethod(object, "__dlpack__", keywords);
  if (use == Use::kWrite && rejected_a_keyword(capsule)) return ExportByDLPack(object, Use::kRead);
  return rejected_a_keyword(capsule) ? CallMethod(object, "__dlpack__") : capsule;
}

// Asks the producer itself, and lets its refusal through. nanobind would find a way around that.
nb::object DLPackCapsule(nb::handle object, std::string_view name, Use use) {
  // PyTorch exports a lazily negated view without its sign.
  if (nb::hasattr(object, "is_neg") &&
      Checked(CallMethod(object, "is_neg").release().ptr()).is(Py_True)) {
    throw nb::type_error(
        absl::StrCat("'", name, "' is a negated view: call resolve_neg() on it").c_str());
  }
  if (nb::object capsule = ExportByDLPack(object, use)) return capsule;
  nb::python_error refusal;
  nb::raise_from(refusal, PyExc_TypeError, "'%s' cannot be shared by DLPack",
                 std::string(name).c_str());
}

bool IsFlaggedAsCopy(nb::handle capsule) {
  // The start of DLPack's DLManagedTensorVersioned.
  struct Header {
    uint32_t major_version;
    uint32_t minor_version;
    void* manager;
    void (*deleter)(void*);
    uint64_t flags;
  };
  constexpr uint64_t kIsCopied = 2;
  constexpr const char* kName = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return false;
  const auto* header = static_cast<const Header*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  return (header->flags & kIsCopied) != 0;
}

// A producer may copy without saying so. Two copies that are both alive differ in their address.
bool ExportsOtherMemory(nb::handle object, const Tensor& exported) {
  if (exported.size() == 0) return false;
  const nb::object capsule = ExportByDLPack(object, Use::kWrite);
  if (!capsule) {  // It exports only once.
    PyErr_Clear();
    return false;
  }
  nb::ndarray<nb::ro> again;
  return nb::try_cast(capsule, again, /*convert=*/false) && again.data() != exported.data();
}

void RefuseMask(nb::handle object, std::string_view name) {
  if (PyArray_Check(object.ptr()) && !PyArray_CheckExact(object.ptr()) &&
      nb::hasattr(object, "mask")) {
    Refuse(object, name, "an array without a mask,");
  }
}

// Kernels take a bool to be 0 or 1, which a view of other bytes need not be.
Tensor WithPlainBools(Tensor tensor) {
  if (tensor.dtype() != DType::kBool || tensor.size() == 0) return tensor;
  const Tensor bytes =
      OrThrow(Tensor::Wrap(tensor.data(), DType::kUint8, tensor.shape(), tensor.strides()));
  return WithoutGil([&]() -> eager::Result {
    return *OrThrow(eager::Max(bytes)).data<uint8_t>() <= 1 ? tensor
                                                            : eager::Cast(bytes, DType::kBool);
  });
}

std::optional<DType> DTypeOfNumpy(nb::handle array) {
  const Type* type = std::ranges::find(kTypes, PyArray_TYPE(AsArray(array)), &Type::numpy);
  if (type != kTypes.end()) return type->dtype;
  const AddOn* add_on = std::ranges::find(kAddOns, TypeNameOf(array), &AddOn::name);
  return add_on != kAddOns.end() ? std::optional(add_on->dtype) : std::nullopt;
}

int NumpyTypeOf(DType dtype) {
  const AddOn* add_on = std::ranges::find(kAddOns, dtype, &AddOn::dtype);
  if (add_on == kAddOns.end()) return std::ranges::find(kTypes, dtype, &Type::dtype)->numpy;
  const nb::object type = nb::module_::import_("ml_dtypes").attr(ToText(add_on->name));
  return nb::cast<int>(nb::module_::import_("numpy").attr("dtype")(type).attr("num"));
}

}  // namespace

void ImportNumpy() {
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
}

Tensor BorrowedArrays::Read(nb::handle object, std::string_view name) {
  constexpr int kUsable = NPY_ARRAY_ALIGNED | NPY_ARRAY_NOTSWAPPED;
  RefuseMask(object, name);
  const auto convert = [&] {
    return PyArray_CheckFromAny(object.ptr(), nullptr, 0, 0, kUsable, nullptr);
  };
  std::optional<Tensor> tensor = GoesByDLPack(object)
                                     ? FromDLPack<nb::ro>(DLPackCapsule(object, name, Use::kRead))
                                     : FromNumpy(Checked(ParkingAtExit(convert)));
  if (!tensor) Refuse(object, name, "an array");
  return WithPlainBools(*std::move(tensor));
}

Tensor BorrowedArrays::Write(nb::handle object, std::string_view name) {
  RefuseMask(object, name);
  std::optional<Tensor> tensor;
  if (GoesByDLPack(object)) {
    const nb::object capsule = DLPackCapsule(object, name, Use::kWrite);
    const bool flagged = IsFlaggedAsCopy(capsule);
    tensor = FromDLPack<>(capsule);
    if (tensor && (flagged || ExportsOtherMemory(object, *tensor))) {
      throw nb::type_error(
          absl::StrCat("'", name, "' is exported as a copy, so the result would be lost").c_str());
    }
  } else if (PyArray_Check(object.ptr()) && PyArray_ISBEHAVED(AsArray(object))) {
    tensor = FromNumpy(nb::borrow(object));
  }
  if (!tensor) Refuse(object, name, "a writable, aligned array");
  return *std::move(tensor);
}

std::optional<Tensor> BorrowedArrays::FromNumpy(nb::object object) {
  const std::optional<DType> dtype = DTypeOfNumpy(object);
  if (!dtype) return std::nullopt;
  PyArrayObject* array = AsArray(numpy_.emplace_back(std::move(object)));
  const int rank = PyArray_NDIM(array);
  Strides strides(PyArray_STRIDES(array), PyArray_STRIDES(array) + rank);
  for (int64_t& stride : strides) stride /= SizeOf(*dtype);
  return OrThrow(Tensor::Wrap(PyArray_DATA(array), *dtype,
                              {PyArray_DIMS(array), PyArray_DIMS(array) + rank},
                              std::move(strides)));
}

template <class... Access>
std::optional<Tensor> BorrowedArrays::FromDLPack(nb::handle capsule) {
  nb::ndarray<nb::device::cpu, Access...> array;
  if (!nb::try_cast(capsule, array, /*convert=*/false)) return std::nullopt;
  const auto [code, bits, lanes] = array.dtype();
  const Type* type = std::ranges::find_if(kTypes, [&](const Type& each) {
    return each.dlpack == dtype_code{code} && 8 * SizeOf(each.dtype) == bits && lanes == 1;
  });
  if (type == kTypes.end()) return std::nullopt;
  dlpack_.emplace_back(array);
  return OrThrow(Tensor::Wrap(const_cast<void*>(array.data()), type->dtype,
                              {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                              {array.stride_ptr(), array.stride_ptr() + array.ndim()}));
}

bool IsArrayOfNumbers(nb::handle object) {
  return PyArray_Check(object.ptr()) && PyArray_ISNUMBER(AsArray(object));
}

nb::object ToNumpy(Tensor tensor) {
  std::array<npy_intp, NPY_MAXDIMS> strides;
  std::ranges::transform(tensor.strides(), strides.begin(),
                         [&](int64_t stride) { return stride * SizeOf(tensor.dtype()); });
  nb::object array = Checked(PyArray_New(&PyArray_Type, tensor.rank(), tensor.shape().data(),
                                         NumpyTypeOf(tensor.dtype()), strides.data(), tensor.data(),
                                         0, NPY_ARRAY_WRITEABLE, nullptr));
  nb::capsule owner(new Tensor(std::move(tensor)),
                    [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
  if (PyArray_SetBaseObject(AsArray(array), owner.release().ptr()) != 0) throw nb::python_error();
  return array;
}

DType DTypeNamed(std::string_view name) {
  for (const Type& type : kTypes) {
    if (Name(type.dtype) == name) return type.dtype;
  }
  Invalid("the type is ", name, ": expected floats of up to 64 bits, integers or bools");
}

}  // namespace sluice::python
