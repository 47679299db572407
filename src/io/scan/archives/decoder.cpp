#include <filesystem>

#include "io/helper.hpp"
#include "io/scan/archives/archive.hpp"
#include "io/scan/archives/per_process.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

class Decoded : public Archive {
 public:
  Decoded(const std::string& extra, const Paths& arguments)
      : process_([=] { return std::make_unique<io::Helper>(extra, arguments); }) {
    std::string index;
    Decoded::read("", kMaxTextFileBytes, index);
    std::string_view lines = index;
    kind = take_line(lines);
    while (!lines.empty()) {
      const std::string_view line = take_line(lines);
      line.starts_with('!') ? warnings.emplace_back(line.substr(1)) : names.emplace_back(line);
    }
    require_few_entries(names.size());
  }

  void read(const std::string& name, std::size_t max_bytes, std::string& bytes) override {
    process_.use([&](const io::Helper& process) { process.ask(name, max_bytes, bytes); });
  }

 private:
  PerProcess<io::Helper> process_;
};

}  // namespace

std::unique_ptr<Archive> open_with_decoder(const std::string& kind, const std::string& path,
                                           const Paths& topics) {
  Paths arguments{std::filesystem::absolute(path).string()};
  arguments.insert(arguments.end(), topics.begin(), topics.end());
  return std::make_unique<Decoded>(kind, arguments);
}

}  // namespace voxweld::scan_io
