#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfStdIO.h>
#include <fmt/format.h>

#include <mutex>

#include "io/scan/files.hpp"
#include "io/scan/images/decoders.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

std::string depth_channel(const Imf::ChannelList& channels) {
  Paths names;
  for (auto channel = channels.begin(); channel != channels.end(); ++channel)
    names.emplace_back(channel.name());
  if (names.size() == 1) return names[0];
  // Blender's layers end in Depth.Z, and Record3D fills R alone.
  for (const std::string_view end :
       {"depth.z", "depth.v", "depth.r", ".depth", "/depth", "/z", "/y", "/r"}) {
    for (const std::string& name : names) {
      if (has_suffix('/' + name, end)) return name;
    }
  }
  throw Error(fmt::format("none of the EXR's channels is depth: {}", quote(name_some(names))));
}

}  // namespace

void decode_exr(std::string_view bytes, Image& image) try {
  // The library takes memory for what a header claims.
  static std::once_flag once;
  std::call_once(once, [] {
    Imf::Header::setMaxImageSize(kMaxImageSide, kMaxImageSide);
    Imf::Header::setMaxTileSize(kMaxImageSide, kMaxImageSide);
  });
  Imf::StdISStream stream;
  stream.str(std::string(bytes));
  Imf::InputFile file(stream, 0);
  const Imath::Box2i window = file.header().dataWindow();
  if (window != file.header().displayWindow())
    throw Error("the EXR holds only a part of its image");
  const Size size =
      checked_size(1.0 + window.max.x - window.min.x, 1.0 + window.max.y - window.min.y);
  Imf::FrameBuffer target;
  target.insert(depth_channel(file.header().channels()),
                Imf::Slice::Make(Imf::FLOAT, image.reshape<float>(size), window));
  file.setFrameBuffer(target);
  file.readPixels(window.min.y, window.max.y);
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  throw Error(fmt::format("damaged EXR: {:.200}", error.what()));
}

}  // namespace voxweld::scan_io
