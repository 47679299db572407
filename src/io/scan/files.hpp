#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "io/message.hpp"
#include "io/scan/limits.hpp"
#include "io/scan/text_limits.hpp"
#include "voxweld/error.hpp"

namespace voxweld::scan_io {

using Paths = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

/// ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);
std::string file_name(std::string_view path);
bool has_suffix(std::string_view path, std::string_view lower_case_suffix);
bool has_any_suffix(std::string_view path, Names lower_case_suffixes);
/// Whether any of the parts is in the text.
bool mentions(std::string_view text, Names parts);
/// Whether a name in lower case speaks of colour, and not of depth.
bool names_color(std::string_view name);
/// Those whose file's name does.
Paths starting_with(Paths paths, std::string_view lower_case_prefix);
/// "a, b, c and 4 more", of the files' names.
std::string name_some(const Paths& paths);
/// Orders runs of digits by their value, so that "9" comes before "10".
bool natural_less(std::string_view left, std::string_view right);

/// A folder's entries, in natural order and without the hidden ones. Names are asked for in lower
/// case, and match in any.
class Folder {
 public:
  /// An absent folder, with no entries.
  Folder() = default;
  explicit Folder(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool exists() const { return !path_.empty(); }
  /// Its own name, even where its path is "." or a link.
  [[nodiscard]] std::string real_name() const;

  /// The path of the first of these files that is there, or nothing.
  [[nodiscard]] std::string file(Names names) const;
  [[nodiscard]] Paths files_ending(Names suffixes) const;
  /// The path of a file that a list in this folder names.
  [[nodiscard]] std::string resolve(std::string_view listed) const;

  /// The first of these subfolders that is there, or an absent one.
  [[nodiscard]] Folder subfolder(Names names) const;
  [[nodiscard]] const Paths& subfolder_paths() const { return folders_; }
  /// Those that can be read.
  [[nodiscard]] std::vector<Folder> subfolders() const;
  /// The files of the folders from which subfolders() led here.
  [[nodiscard]] const Paths& files_above() const { return files_above_; }
  /// Absent if it cannot be read.
  [[nodiscard]] Folder parent() const;

 private:
  void add(std::string_view name, bool is_folder);

  std::string path_;
  Paths files_;
  Paths folders_;
  Paths files_above_;
};

inline Paths depth_images(const Folder& folder) {
  return folder.files_ending({".png", ".npy", ".npz", ".exr", ".tif", ".tiff", ".pgm", ".pfm"});
}
inline Paths color_images(const Folder& folder) {
  return folder.files_ending({".png", ".jpg", ".jpeg", ".ppm", ".tif", ".tiff"});
}

/// These throw an Error that names the limit.
void require_within(std::uintmax_t file_bytes, std::size_t max_bytes);
void require_few_entries(std::uintmax_t count);

/// Reuses the memory of `bytes`. Its errors leave it to the caller to name the file.
void read_file(const std::string& path, std::size_t max_bytes, std::string& bytes);

/// While one lives, it lists the files that read_file() is asked for on its thread.
class ReadLog {
 public:
  ReadLog();
  ReadLog(const ReadLog&) = delete;
  ReadLog& operator=(const ReadLog&) = delete;
  ~ReadLog();

  /// For a file that was looked into, and is none of the scan's.
  static void forget(const std::string& path);

  [[nodiscard]] const Paths& files() const { return files_; }

 private:
  Paths files_;
};

/// Returns `work()`, and puts `context` before the message of any Error.
template <class Work>
auto with_context(std::string_view context, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(compose("{}: {}", context, error.message()));
  }
}

/// Returns `parse(the file's text)`. Errors name the file.
template <class Parse>
auto parse_file(const std::string& path, const Parse& parse) {
  return with_context(path, [&] {
    check_text_limits(path);
    std::string text;
    read_file(path, kMaxTextFileBytes, text);
    return parse(std::string_view(text));
  });
}

}  // namespace voxweld::scan_io
