#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string_view>

#include "voxweld/error.hpp"

namespace voxweld::io {

class WriteError : public Error {
 public:
  WriteError(const std::filesystem::path& file, int error_number);

  /// The message without the file's name.
  [[nodiscard]] std::string cause() const;

 private:
  int error_number_;
};

/// What a file must survive once it is written.
enum class Durability {
  process_end,
  power_cut,  ///< Waits for the disk.
};

/// Fills a temporary file beside `file`, then renames it, so that a failure or a kill leaves any
/// earlier file as it was. A link is followed; a device, a pipe or an open descriptor is written
/// directly. The stream has no buffer, so write it in large pieces. Throws WriteError.
void write_whole_file(const std::filesystem::path& file,
                      const std::function<void(std::ostream&)>& write,
                      Durability durability = Durability::process_end);

void write_whole_file(const std::filesystem::path& file, std::string_view content);

/// Throws now what write_whole_file() would throw on opening. Changes nothing.
void require_writable(const std::filesystem::path& file);

/// Whether writing there would replace a file that holds something.
bool would_replace_content(const std::filesystem::path& file);
/// Whether it is a device, a pipe or an open descriptor such as /dev/stdout.
bool is_written_directly(const std::filesystem::path& file);

/// A name that is free, next to what `file` leads to: "room.partial.vxw" for "room.vxw".
std::filesystem::path name_beside(const std::filesystem::path& file);
/// Puts a file that was written under such a name in the place of `file`.
void move_over(const std::filesystem::path& beside, const std::filesystem::path& file);

}  // namespace voxweld::io
