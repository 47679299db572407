// The loops of this stage that are compiled once for each instruction set.
#include "device/cpu/pack.hpp"
#include "render/raycast_cpu.hpp"

namespace voxweld {

template struct Compiled<kThisSet, CastTile<SampleMap>>;
template struct Compiled<kThisSet, CastTile<RenderView>>;

}  // namespace voxweld
