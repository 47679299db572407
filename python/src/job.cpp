#include "job.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "io/folder_source.hpp"
#include "job/fuse.hpp"
#include "messages.hpp"

namespace voxweld::python {
namespace {

namespace nb = nanobind;

using Stretch = std::pair<std::size_t, std::size_t>;

struct Collector : job::Observer {
  void on_problem(const FrameProblem& problem) override { problems.push_back(problem); }

  std::vector<FrameProblem> problems;
};

nb::list texts(std::span<const Message> messages) {
  nb::list list;
  for (const Message& message : messages) list.append(text(message));
  return list;
}

nb::tuple fuse(Scan& scan, const ScanOptions& reading, std::optional<Stretch> stretch,
               Volume& volume, bool track) {
  const std::size_t scan_warnings = scan.warnings().size();
  job::FuseOptions options;
  options.scan = reading;
  options.track = track;
  options.close_loops = true;
  const auto open = [&](const ScanOptions&) {
    auto source = std::make_unique<io::FolderSource>(std::move(scan));
    if (stretch) source->keep_only(stretch->first, stretch->second);
    return source;
  };
  Collector collector;
  const job::Run run = [&] {
    const nb::gil_scoped_release unlocked;
    return job::fuse(open, options, collector, &volume);
  }();
  if (run.log.out_of_memory) throw OutOfMemory(*run.log.out_of_memory);

  nb::list problems;
  for (const FrameProblem& problem : collector.problems) problems.append(fields_of(problem));
  return nb::make_tuple(run.log.fused, run.log.lost, problems,
                        texts(std::span(run.outputs.warnings()).subspan(scan_warnings)),
                        texts(run.outputs.errors()));
}

}  // namespace

void bind_job(nb::module_& module) {
  module.def("fuse", fuse, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace voxweld::python
