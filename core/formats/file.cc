#include "core/formats/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error/error.h"

namespace sluice {
namespace {

[[noreturn]] void FailWithErrno(int number) {
  Fail(absl::ErrnoToStatusCode(number), std::generic_category().message(number));
}

// The system would stop at it, and open another file.
void RefuseNul(const std::filesystem::path& path) {
  Require(!absl::StrContains(path.native(), '\0'), "its path has a NUL in it");
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) {
  RefuseNul(path);
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) FailWithErrno(errno);
  Require(!S_ISDIR(status.st_mode), "it is a directory: expected a file");
  Require(S_ISREG(status.st_mode), "it is not a regular file");
  size_ = status.st_size;
  descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) FailWithErrno(errno);
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::Read(int64_t offset, int64_t bytes, void* into) const {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(descriptor_, static_cast<char*>(into) + done, bytes - done, offset + done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) FailWithErrno(errno);
    Require(count > 0, "the file is cut off");
    done += count;
  }
}

std::string InputFile::Head(int64_t bytes) const {
  std::string head(std::min(bytes, size_), '\0');
  Read(0, std::ssize(head), head.data());
  return head;
}

void ReplaceFile(const std::filesystem::path& path, std::string_view contents) {
  namespace fs = std::filesystem;
  RefuseNul(path);
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  const bool replaces = fs::is_regular_file(existing);
  const bool in_place = fs::exists(existing) && !replaces;        // Such as /dev/stdout.
  const fs::path target = replaces ? fs::canonical(path) : path;  // A symlink stays one.
  const fs::path written =
      in_place ? path : fs::path(absl::StrCat(target.string(), ".", getpid(), ".partial"));

  std::ofstream file(written, std::ios::binary);
  file << contents;
  file.close();
  error = file ? std::error_code() : std::error_code(errno, std::generic_category());
  if (!in_place) {
    if (!error && replaces) fs::permissions(written, existing.permissions(), error);
    if (!error) fs::rename(written, target, error);
    if (error) unlink(written.c_str());
  }
  if (error) FailWithErrno(error.value());
}

std::string_view IdentifyMistakenFile(std::string_view head) {
  if (head.empty()) return "empty";
  if (head.starts_with("version https://git-lfs")) {
    return "a Git LFS pointer (`git lfs pull` fetches the file that it stands for)";
  }
  const std::string_view text =
      absl::StripLeadingAsciiWhitespace(absl::StripPrefix(head, "\xEF\xBB\xBF"));
  if (absl::StartsWithIgnoreCase(text, "<!doctype html") ||
      absl::StartsWithIgnoreCase(text, "<html")) {
    return "an HTML page (download the raw file, not the page that shows it)";
  }
  const bool zipped = head.starts_with("PK\x03\x04");
  if ((zipped && absl::StrContains(head, "data.pkl")) || head.starts_with("\x80\x02\x8a\x0a")) {
    return "a PyTorch checkpoint (torch.onnx.export converts a model)";
  }
  if (zipped) return "a zip or .npz archive";
  if (head.starts_with("\x93NUMPY")) return "a NumPy .npy file";
  if (head.size() >= 8 && head.substr(4, 4) == "ORTM") {
    return "in ONNX Runtime's ORT format (use the .onnx file that it was converted from)";
  }
  if (head.size() > 10 && head.substr(6, 4) == std::string_view("\0\0{\"", 4)) {
    return "a safetensors file, which has weights but no graph";
  }
  return "";
}

}  // namespace sluice
