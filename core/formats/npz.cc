#include "core/formats/npz.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <memory>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error/error.h"
#include "core/formats/npy.h"

namespace sluice {
namespace {

template <class T, auto kFree>
using Owned = std::unique_ptr<T, decltype([](T* pointer) { kFree(pointer); })>;

// An archive in memory.
class Archive {
 public:
  Archive(std::string_view bytes, int flags)
      : source_(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr)) {
    if (!source_) throw std::bad_alloc();
    zip_.reset(zip_open_from_source(source_.get(), flags, nullptr));
    Require(zip_ != nullptr, "it is cut off, or not a .npz file");
    zip_source_keep(source_.get());  // The archive took our reference.
  }

  zip_t* get() const { return zip_.get(); }

  void Check(bool succeeded) const {
    if (!succeeded) Invalid(zip_strerror(zip_.get()));
  }

  std::string Finish() {
    Check(zip_close(zip_.get()) == 0);
    std::ignore = zip_.release();
    zip_stat_t status;
    Require(zip_source_stat(source_.get(), &status) == 0 && zip_source_open(source_.get()) == 0,
            "cannot assemble the archive");
    std::string bytes(status.size, '\0');
    zip_source_read(source_.get(), bytes.data(), bytes.size());
    zip_source_close(source_.get());
    return bytes;
  }

 private:
  Owned<zip_source_t, zip_source_free> source_;
  Owned<zip_t, zip_discard> zip_;
};

// One file of an archive, read from the front.
class EntryReader {
 public:
  EntryReader(const Archive& archive, const zip_stat_t& entry)
      : file_(zip_fopen_index(archive.get(), entry.index, 0)),
        left_(static_cast<int64_t>(entry.size)) {
    archive.Check(file_ != nullptr);
  }

  void Read(void* into, int64_t bytes) {
    RequireIntact(zip_fread(file_.get(), into, bytes) == bytes);
    left_ -= bytes;
  }

  // libzip compares the checksum only in the read that finds the end. Damage can put that beyond
  // the array, by shrinking the shape or by making the data inflate to more than it should.
  void VerifyChecksum() {
    std::array<char, 4096> unused;
    while (left_ > 0) Read(unused.data(), std::min(left_, std::ssize(unused)));
    RequireIntact(zip_fread(file_.get(), unused.data(), 1) == 0);
  }

 private:
  void RequireIntact(bool intact) {
    if (zip_error_code_zip(zip_file_get_error(file_.get())) == ZIP_ER_MEMORY)
      throw std::bad_alloc();
    damaged_ |= !intact;
    Require(!damaged_, "it is damaged: its data does not match its size and CRC checksum");
  }

  Owned<zip_file_t, zip_fclose> file_;
  int64_t left_;
  bool damaged_ = false;
};

Tensor ReadEntry(const Archive& archive, const zip_stat_t& entry, int64_t archive_size) {
  constexpr uint64_t kBestDeflateRatio = 1032;
  Require(entry.size / kBestDeflateRatio <= static_cast<uint64_t>(archive_size),
          "it claims more data than the archive can hold");
  EntryReader reader(archive, entry);
  absl::StatusOr<Tensor> tensor = Catching([&] {
    return ReadNpy(static_cast<int64_t>(entry.size),
                   [&](void* into, int64_t bytes) { reader.Read(into, bytes); });
  });
  reader.VerifyChecksum();  // First, as damage would explain a malformed header.
  return OrThrow(std::move(tensor));
}

// A zip file counts a name's bytes in 16 bits, and its readers stop at a NUL.
std::string EntryName(const std::string& name) {
  std::string entry = name + ".npy";
  Require(entry.size() <= std::numeric_limits<uint16_t>::max(), "the name '",
          absl::CHexEscape(name.substr(0, 40)), "...' is too long for a .npz file");
  Require(!absl::StrContains(name, '\0'), "the name '", absl::CHexEscape(name),
          "' has a NUL in it, which a .npz file cannot hold");
  return entry;
}

}  // namespace

NamedTensors ReadNpz(std::string_view bytes) {
  const Archive archive(bytes, ZIP_RDONLY);
  NamedTensors tensors;
  for (int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t entry;
    archive.Check(zip_stat_index(archive.get(), index, 0, &entry) == 0);
    tensors.emplace_back(absl::StripSuffix(entry.name, ".npy"),
                         InContext([&] { return absl::StrCat("'", entry.name, "'"); },
                                   [&] { return ReadEntry(archive, entry, std::ssize(bytes)); }));
  }
  return tensors;
}

std::string WriteNpz(const NamedTensors& tensors) {
  std::deque<std::string> files;  // libzip reads them when the archive is closed.
  Archive archive({}, ZIP_TRUNCATE);
  zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
  for (const auto& [name, tensor] : tensors) {
    const std::string& file = files.emplace_back(WriteNpy(tensor));
    Owned<zip_source_t, zip_source_free> source(
        zip_source_buffer(archive.get(), file.data(), file.size(), 0));
    const int64_t index =
        zip_file_add(archive.get(), EntryName(name).c_str(), source.get(), ZIP_FL_OVERWRITE);
    archive.Check(index >= 0);
    std::ignore = source.release();
    archive.Check(zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
  }
  return archive.Finish();
}

}  // namespace sluice
