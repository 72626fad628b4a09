// Reading and replacing files. Throws an Error that names the cause, but not the file.

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace sluice {

class InputFile {
 public:
  // Refuses anything but a regular file, as a pipe or a device might never end.
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  int descriptor() const { return descriptor_; }
  int64_t size() const { return size_; }

  void Read(int64_t offset, int64_t bytes, void* into) const;

  // Up to `bytes` from the start.
  std::string Head(int64_t bytes) const;

 private:
  int descriptor_ = -1;
  int64_t size_ = 0;
};

// Writes beside `path` and renames, so that a failure leaves an existing file as it was.
void ReplaceFile(const std::filesystem::path& path, std::string_view contents);

// Names a kind of file that people pass by mistake, from its first bytes. Empty if it is none.
std::string_view IdentifyMistakenFile(std::string_view head);

}  // namespace sluice
