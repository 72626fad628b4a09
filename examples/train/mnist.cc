#include "examples/train/mnist.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <span>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/eager/eager.h"

namespace train {
namespace {

namespace eager = sluice::eager;
namespace fs = std::filesystem;
using sluice::DType, sluice::Shape, sluice::Tensor;

absl::Status Refuse(const fs::path& path, const auto&... cause) {
  return absl::InvalidArgumentError(absl::StrCat(path.string(), ": ", cause...));
}

// `part` is such as "train-images".
absl::StatusOr<fs::path> Find(const fs::path& folder, std::string_view part, int rank) {
  std::error_code error;
  if (!fs::is_directory(folder, error))
    return Refuse(folder, error ? error.message() : "expected the folder that has MNIST's files");
  for (const char* ending : {"", ".gz"}) {
    for (const char* joint : {"-", "."}) {
      fs::path path = folder / absl::StrCat(part, joint, "idx", rank, "-ubyte", ending);
      if (fs::is_regular_file(path, error)) return path;
    }
  }
  return Refuse(folder, "it has no file ", part, "-idx", rank, "-ubyte, with or without .gz");
}

// The format: two zeros, 8 for bytes, the rank, each size in 32 big-endian bits, and the bytes.
// zlib reads plain files too.
absl::StatusOr<Tensor> ReadIdx(const fs::path& path, int rank) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) return absl::ErrnoToStatus(errno, path.string());
  absl::Status damage;
  const auto read = [&](auto&& bytes) {
    const size_t count = gzfread(bytes.data(), 1, bytes.size(), file.get());
    int code = 0;
    const char* message = gzerror(file.get(), &code);  // It names the file.
    if (code != 0) damage.Update(absl::DataLossError(message));
    return static_cast<int64_t>(count);
  };
  const auto refuse = [&](const auto&... cause) {
    return damage.ok() ? Refuse(path, cause...) : damage;
  };

  std::string magic(4, '\0');
  if (read(magic) < 4) return refuse("it is empty or cut off");
  if (magic != std::string{0, 0, 8, static_cast<char>(rank)}) {
    return refuse("it starts with '", absl::CHexEscape(magic), "': expected an IDX file of ",
                  rank == 1 ? "labels" : "images", ", with a byte for each value");
  }
  Shape shape(rank);
  for (int64_t& size : shape) {
    std::array<uint8_t, 4> bytes;
    if (read(bytes) < 4) return refuse("it is cut off in its header");
    for (const uint8_t byte : bytes) size = size << 8 | byte;
  }
  const std::string declared = absl::StrCat("its header declares ", absl::StrJoin(shape, " x "));
  if (std::ranges::min(shape) == 0) return refuse(declared, " bytes: expected at least one");

  // Room for one item more, since zlib checks the file's end only in a read that goes past it.
  const int64_t items = shape[0]++;
  absl::StatusOr<Tensor> room = Tensor::Allocate(DType::kUint8, shape);
  if (!room.ok()) return refuse(declared, " bytes: ", room.status().message());
  ABSL_ASSIGN_OR_RETURN(Tensor tensor, eager::Slice(*room, 0, {.stop = items}));
  if (const int64_t got = read(room->values<uint8_t>()); got != tensor.size() || !damage.ok())
    return refuse(got > tensor.size() ? "it is too long: " : "it is cut off: ", declared, " bytes");
  return tensor;
}

absl::StatusOr<Examples> ReadExamples(const fs::path& folder, const std::string& set) {
  ABSL_ASSIGN_OR_RETURN(const fs::path images_path, Find(folder, set + "-images", 3));
  ABSL_ASSIGN_OR_RETURN(const fs::path labels_path, Find(folder, set + "-labels", 1));
  ABSL_ASSIGN_OR_RETURN(Tensor images, ReadIdx(images_path, 3));
  ABSL_ASSIGN_OR_RETURN(Tensor labels, ReadIdx(labels_path, 1));
  if (labels.size() != images.shape()[0]) {
    return Refuse(labels_path, "it has ", labels.size(), " labels, but ",
                  images_path.filename().string(), " has ", images.shape()[0], " images");
  }
  if (const int largest = std::ranges::max(labels.values<uint8_t>()); largest >= kDigits)
    return Refuse(labels_path, "it has the label ", largest, ": expected digits");

  ABSL_ASSIGN_OR_RETURN(labels, eager::Cast(labels, DType::kInt64));
  ABSL_ASSIGN_OR_RETURN(images, eager::Reshape(images, {labels.size(), -1}));
  ABSL_ASSIGN_OR_RETURN(images, eager::Cast(images, DType::kFloat32));
  ABSL_ASSIGN_OR_RETURN(images, eager::Div(images, Tensor::Scalar(255.0F), {.into = images}));
  return Examples{images, labels};
}

}  // namespace

absl::StatusOr<Mnist> ReadMnist(const fs::path& folder) {
  ABSL_ASSIGN_OR_RETURN(const Examples training, ReadExamples(folder, "train"));
  ABSL_ASSIGN_OR_RETURN(const Examples held_out, ReadExamples(folder, "t10k"));
  if (held_out.pixels() != training.pixels()) {
    return Refuse(folder, "the t10k images have ", held_out.pixels(),
                  " pixels, but the train images have ", training.pixels());
  }
  return Mnist{training, held_out};
}

}  // namespace train
