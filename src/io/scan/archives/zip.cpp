#include <fmt/core.h>
#include <zip.h>

#include "io/scan/archives/archive.hpp"
#include "io/scan/archives/per_process.hpp"

namespace voxweld::scan_io {
namespace {

class ZipFile {
 public:
  /// From the path, unless it is empty.
  ZipFile(const std::string& path, std::string_view bytes) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* const source =
        path.empty() ? zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error)
                     : zip_source_file_create(path.c_str(), 0, -1, &error);
    if (source != nullptr) zip_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (zip_) return;
    zip_source_free(source);
    throw Error("damaged zip file: " + cause);
  }

  [[nodiscard]] Paths names() const {
    const zip_int64_t count = zip_get_num_entries(zip_.get(), 0);
    require_few_entries(count);
    Paths names;
    for (zip_int64_t i = 0; i < count; ++i) {
      const char* const name = zip_get_name(zip_.get(), i, 0);
      if (name != nullptr && !std::string_view(name).ends_with('/')) names.emplace_back(name);
    }
    return names;
  }

  void read(const std::string& name, std::size_t max_bytes, std::string& bytes) {
    zip_stat_t entry;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen(zip_.get(), name.c_str(), 0), zip_fclose);
    if (!file || zip_stat(zip_.get(), name.c_str(), 0, &entry) != 0)
      throw Error(fmt::format("cannot unpack it: {}", zip_strerror(zip_.get())));
    require_within(entry.size, max_bytes);
    // The checksum is tested on reading past the end.
    bytes.resize(entry.size + 1);
    if (zip_fread(file.get(), bytes.data(), bytes.size()) + 1 != std::ssize(bytes) ||
        zip_fread(file.get(), &bytes.back(), 1) != 0)
      throw Error(fmt::format("cannot unpack it: {}", zip_file_strerror(file.get())));
    bytes.pop_back();
  }

 private:
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
};

class Zip : public Archive {
 public:
  Zip(const std::string& path, std::string_view bytes)
      : file_([path, bytes] { return std::make_unique<ZipFile>(path, bytes); }) {
    file_.use([&](ZipFile& file) { names = file.names(); });
  }

  void read(const std::string& name, std::size_t max_bytes, std::string& bytes) override {
    file_.use([&](ZipFile& file) { file.read(name, max_bytes, bytes); });
  }

 private:
  PerProcess<ZipFile> file_;
};

}  // namespace

std::unique_ptr<Archive> open_zip(const std::string& path) {
  return std::make_unique<Zip>(path, "");
}

std::unique_ptr<Archive> open_zip_in_memory(std::string_view bytes) {
  return std::make_unique<Zip>("", bytes);
}

}  // namespace voxweld::scan_io
