// The loops of this stage that are compiled once for each instruction set.
#include "device/cpu/pack.hpp"
#include "fusion/band.hpp"
#include "fusion/update_cpu.hpp"
#include "map/request_cpu.hpp"

namespace voxweld {

template struct Compiled<kThisSet, PackRun<IngestAndTrace, RequestBatch>>;
template struct Compiled<kThisSet, PackRun<TraceIngested, RequestBatch>>;
template struct Compiled<kThisSet, UpdateBlock>;

}  // namespace voxweld
