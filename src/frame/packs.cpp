// The loops of this stage that are compiled once for each instruction set.
#include "device/cpu/pack.hpp"
#include "frame/ingest_color.hpp"
#include "frame/pyramid.hpp"

namespace voxweld {

template struct Compiled<kThisSet, PackRun<IngestColor>>;
template struct Compiled<kThisSet, PackRun<IngestDepth>>;
template struct Compiled<kThisSet, PackRun<SampleFrame>>;
template struct Compiled<kThisSet, PackRun<Shrink<Sample>>>;
template struct Compiled<kThisSet, PackRun<MakeShading>>;
template struct Compiled<kThisSet, PackRun<MakeSurfels>>;

}  // namespace voxweld
