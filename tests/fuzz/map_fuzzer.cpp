#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <sstream>
#include <string>

#include "io/output/map_format.hpp"
#include "io/output/zstd_stream.hpp"
#include "voxweld/error.hpp"

namespace {

constexpr std::size_t kMagicBytes = 8;

std::string bytes_of(const voxweld::Voxels& map) {
  std::ostringstream stream;
  voxweld::io::write_map(stream, map);
  return stream.str();
}

// Gives any content a good signature, compression and checksum, which mutation would never find.
std::string wrapped(const std::string& content, std::uint32_t version) {
  std::ostringstream stream;
  stream << bytes_of({}).substr(0, kMagicBytes);
  for (const std::uint32_t word : {version, ~version}) {
    stream.write(reinterpret_cast<const char*>(&word), sizeof(word));
  }
  voxweld::io::ZstdWriter out(stream);
  out.write(std::as_bytes(std::span(content)));
  out.finish();
  return stream.str();
}

std::string required_sections() {
  std::string content;
  const auto add = [&content](const char* tag, const auto& value) {
    const std::uint64_t size = sizeof(value);
    content.append(tag).append(reinterpret_cast<const char*>(&size), sizeof(size));
    content.append(reinterpret_cast<const char*>(&value), size);
  };
  add("GRID", std::array{0.01, 0.04});
  add("WRLD", voxweld::kGivenWorld);
  return content;
}

// A file is refused with an Error, or gives a map that survives another trip.
void check(const std::string& file) {
  voxweld::Voxels map;
  try {
    std::istringstream stream(file);
    map = voxweld::io::read_map(stream, "input");
  } catch (const voxweld::Error&) {
    return;
  }
  std::istringstream again(bytes_of(map));
  if (voxweld::io::read_map(again, "copy") != map) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(data, data + size);
  check(input);
  for (const std::uint32_t version : {1, 2}) check(wrapped(input, version));
  // Sections that follow those which every map needs.
  static const std::string start = required_sections();
  check(wrapped(start + input + std::string("END ") + std::string(sizeof(std::uint64_t), '\0'), 2));
  return 0;
}
