#include "cli/spelling.hpp"

#include <algorithm>
#include <utility>

#include "io/options.hpp"

namespace voxweld::cli {
namespace {

// Any other flag is its option's name, with dashes.
constexpr std::pair<Option, const char*> kFlags[] = {
    {option::kColorFiles, "--color"},
    {option::kConfidenceFiles, "--confidence"},
    {option::kDepthFiles, "--depth"},
    {option::kEvalInput, "INPUT"},
    {option::kEvalReference, "REFERENCE"},
    {option::kExtractMesh, "`voxweld mesh`"},
    {option::kGivenPoses, "--poses given"},
    {option::kInterrupt, "Ctrl-C"},
    {option::kIntrinsicsWithForm, "--intrinsics fx,fy,cx,cy"},
    {option::kMap, "MAP"},
    {option::kMaskFiles, "--mask"},
    {option::kMergedMap, "-o"},
    {option::kMesh, "-o"},
    {option::kNoCheck, "--no-check"},
    {option::kNoColor, "--no-color"},
    {option::kNoMasks, "--no-masks"},
    {option::kPosesFile, "--poses FILE"},
    {option::kRefine, "--poses refine"},
    {option::kTrack, "--poses track"},
    {option::kVoxelSize, "--voxel"},
};

std::string flag_of(const Option& option) {
  for (const auto& [known, flag] : kFlags) {
    if (known == option) return flag;
  }
  std::string flag = "--" + std::string(option.name);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

}  // namespace

std::string with_flags(const Message& message) { return message.spelled(flag_of); }

}  // namespace voxweld::cli
