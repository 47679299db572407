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

constexpr std::size_t kSignatureBytes = 16;

std::string bytes_of(const voxweld::Voxels& map) {
  std::ostringstream stream;
  voxweld::io::write_map(stream, map);
  return stream.str();
}

// Gives any content a good signature, compression and checksum, which mutation would never find.
std::string wrapped(const std::string& content) {
  std::ostringstream stream;
  stream << bytes_of({}).substr(0, kSignatureBytes);
  voxweld::io::ZstdWriter out(stream);
  out.write(std::as_bytes(std::span(content)));
  out.finish();
  return stream.str();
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
  check(wrapped(input));
  return 0;
}
