#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string_view>

namespace voxweld::io {

/// What a file must survive once it is written.
enum class Durability {
  process_end,
  power_cut,  ///< Waits for the disk.
};

/// Fills a temporary file beside `file`, then renames it, so that a failure or a kill leaves any
/// earlier file as it was. A link is followed; a device or a pipe is written directly. The stream
/// has no buffer, so write it in large pieces. Throws Error, naming the file and the cause.
void write_whole_file(const std::filesystem::path& file,
                      const std::function<void(std::ostream&)>& write,
                      Durability durability = Durability::process_end);

void write_whole_file(const std::filesystem::path& file, std::string_view content);

/// Throws now what write_whole_file() would throw on opening. Changes nothing.
void require_writable(const std::filesystem::path& file);

}  // namespace voxweld::io
