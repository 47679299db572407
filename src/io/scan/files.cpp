#include "io/scan/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "io/scan/archives/archive.hpp"

namespace voxweld::scan_io {
namespace {

namespace fs = std::filesystem;

thread_local Paths* logged_files = nullptr;

char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Removes the digits that start `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  while (text.starts_with('0')) text.remove_prefix(1);
  const std::string_view digits =
      text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

std::string first_named(const Paths& paths, Names names) {
  for (const std::string_view name : names) {
    for (const std::string& path : paths) {
      if (has_suffix(path, name) && file_name(path).size() == name.size()) return path;
    }
  }
  return {};
}

Folder folder_if_readable(const std::string& path) {
  try {
    return Folder(path);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = to_lower(letter);
  return lower;
}

std::string file_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

bool has_suffix(std::string_view path, std::string_view lower_case_suffix) {
  return path.size() >= lower_case_suffix.size() &&
         std::ranges::equal(path.substr(path.size() - lower_case_suffix.size()), lower_case_suffix,
                            {}, to_lower);
}

bool has_any_suffix(std::string_view path, Names lower_case_suffixes) {
  return std::ranges::any_of(lower_case_suffixes, [&](auto end) { return has_suffix(path, end); });
}

bool mentions(std::string_view text, Names parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return text.find(part) != text.npos; });
}

bool names_color(std::string_view name) {
  return mentions(name, {"color", "colour", "rgb"}) && !mentions(name, {"depth", "rgbd", "rgb-d"});
}

Paths starting_with(Paths paths, std::string_view lower_case_prefix) {
  std::erase_if(paths, [&](const std::string& path) {
    return !lower_case(file_name(path)).starts_with(lower_case_prefix);
  });
  return paths;
}

std::string name_some(const Paths& paths) {
  constexpr std::size_t kMostNamed = 5;
  std::string names;
  for (std::size_t i = 0; i < std::min(paths.size(), kMostNamed); ++i) {
    names += (i > 0 ? ", " : "") + file_name(paths[i]);
  }
  if (paths.size() > kMostNamed) names += fmt::format(" and {} more", paths.size() - kMostNamed);
  return names;
}

bool natural_less(std::string_view left, std::string_view right) {
  // A folder's names mostly begin alike. They are compared from the number in which they part.
  std::size_t alike = std::ranges::mismatch(left, right).in1 - left.begin();
  while (alike > 0 && is_digit(left[alike - 1])) --alike;
  std::string_view a = left.substr(alike);
  std::string_view b = right.substr(alike);
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view m = take_number(a);
      const std::string_view n = take_number(b);
      if (m != n) return std::pair(m.size(), m) < std::pair(n.size(), n);
    } else {
      if (a[0] != b[0]) return a.substr(0, 1) < b.substr(0, 1);
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? left < right : a.empty();
}

Folder::Folder(std::string path) : path_(std::move(path)) {
  while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
  std::error_code error;
  if (const auto [archive, inside] = find_in_archives(path_ + '/'); archive) {
    for (auto name = std::ranges::lower_bound(archive->names, inside);
         name != archive->names.end() && name->starts_with(inside); ++name) {
      const std::string_view rest = std::string_view(*name).substr(inside.size());
      add(rest.substr(0, rest.find('/')), rest.find('/') != rest.npos);
    }
  } else {
    for (fs::directory_iterator entry(path_, error), end; entry != end; entry.increment(error)) {
      std::error_code broken_link;  // Listed as a file, so that reading it reports the cause.
      add(entry->path().filename().string(), entry->is_directory(broken_link));
    }
  }
  if (error) throw Error(fmt::format("{}: cannot open the folder: {}", path_, error.message()));
  const auto by_name = [skip = path_.size()](std::string_view a, std::string_view b) {
    return natural_less(a.substr(skip), b.substr(skip));
  };
  std::sort(files_.begin(), files_.end(), by_name);
  std::sort(folders_.begin(), folders_.end(), by_name);
}

void Folder::add(std::string_view name, bool is_folder) {
  if (name.empty() || name.starts_with('.') || name == "__MACOSX") return;
  Paths& paths = is_folder ? folders_ : files_;
  std::string path = fmt::format("{}/{}", path_, name);
  if (paths.empty() || paths.back() != path) paths.push_back(std::move(path));
}

std::string Folder::real_name() const {
  std::error_code ignored;
  return fs::canonical(path_, ignored).filename().string();
}

std::string Folder::file(Names names) const { return first_named(files_, names); }

Paths Folder::files_ending(Names suffixes) const {
  Paths found;
  for (const std::string& path : files_) {
    if (has_any_suffix(path, suffixes)) found.push_back(path);
  }
  return found;
}

std::string Folder::resolve(std::string_view listed) const {
  std::string path(listed);
  std::replace(path.begin(), path.end(), '\\', '/');
  if (path.starts_with("./")) path.erase(0, 2);
  return path.starts_with('/') ? path : path_ + '/' + path;
}

Folder Folder::subfolder(Names names) const {
  const std::string path = first_named(folders_, names);
  return path.empty() ? Folder() : Folder(path);
}

std::vector<Folder> Folder::subfolders() const {
  std::vector<Folder> found;
  for (const std::string& path : folders_) {
    if (Folder folder = folder_if_readable(path); folder.exists()) {
      folder.files_above_ = files_above_;
      folder.files_above_.insert(folder.files_above_.end(), files_.begin(), files_.end());
      found.push_back(std::move(folder));
    }
  }
  return found;
}

Folder Folder::parent() const {
  std::error_code ignored;
  return folder_if_readable(fs::canonical(path_, ignored).parent_path().string());
}

ReadLog::ReadLog() { logged_files = &files_; }

ReadLog::~ReadLog() { logged_files = nullptr; }

void ReadLog::forget(const std::string& path) {
  if (logged_files != nullptr) std::erase(*logged_files, path);
}

void require_within(std::uintmax_t file_bytes, std::size_t max_bytes) {
  if (file_bytes <= max_bytes) return;
  throw Error(
      fmt::format("the file has {} bytes; the limit is {} MiB", file_bytes, max_bytes >> 20));
}

void require_few_entries(std::uintmax_t count) {
  if (count > kMaxArchiveEntries)
    throw Error(fmt::format("it has {} entries; the limit is {}", count, kMaxArchiveEntries));
}

void read_file(const std::string& path, std::size_t max_bytes, std::string& bytes) {
  if (logged_files != nullptr) logged_files->push_back(path);
  if (const auto [archive, name] = find_in_archives(path); archive) {
    if (!std::ranges::binary_search(archive->names, name)) throw Error("the file is missing");
    return archive->read(name, max_bytes, bytes);
  }
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) throw Error("the file is missing");
  if (error) throw Error("cannot read it as a file: " + error.message());
  require_within(size, max_bytes);
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  if (file) {
    bytes.resize(size);
    bytes.resize(std::fread(bytes.data(), 1, size, file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw Error("cannot read the file: " + std::generic_category().message(errno));
  }
}

}  // namespace voxweld::scan_io
