#include "io/scan/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "io/scan/files.hpp"
#include "io/scan/limits.hpp"

namespace voxweld::scan_io {
namespace {

using Fields = std::vector<std::string_view>;

// Remarks, units or a rule may stand between a header and its data, but not more than these.
constexpr std::size_t kMostHeadings = 16;

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

Fields split(std::string_view line, bool at_commas) {
  const auto is_separator = [=](char c) { return c == ';' || (at_commas && c == ','); };
  Fields fields;
  bool cell_is_empty = true;
  for (std::size_t at = 0; at < line.size() && line[at] != '#';) {
    if (is_blank(line[at])) {
      ++at;
    } else if (is_separator(line[at])) {
      // An empty cell keeps its column, so that later values cannot slide into its place.
      if (cell_is_empty && !fields.empty()) fields.push_back(line.substr(at, 0));
      cell_is_empty = true;
      ++at;
    } else {
      const bool is_quoted = line[at] == '"';
      const std::size_t start = is_quoted ? ++at : at;
      while (at < line.size() &&
             (is_quoted ? line[at] != '"' : !is_blank(line[at]) && !is_separator(line[at]))) {
        ++at;
      }
      fields.push_back(line.substr(start, at - start));
      if (is_quoted) ++at;
      cell_is_empty = false;
    }
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

// Mostly words, where a damaged row of data would still be mostly numbers.
bool is_heading(const Fields& fields) {
  if (to_number(fields[0])) return false;
  const auto is_number = [](std::string_view field) { return to_number(field).has_value(); };
  const auto numbers = std::count_if(fields.begin(), fields.end(), is_number);
  const bool starts_as_number = fields[0].find_first_of("0123456789") == 0;
  return !starts_as_number && 2 * static_cast<std::size_t>(numbers) <= fields.size();
}

// Spreadsheets keep them as spacers. One that the header names is missing data, and stays.
void drop_empty_columns(Table& table) {
  std::vector<bool> is_used;
  const auto mark = [&](const auto& fields) {
    is_used.resize(std::max(is_used.size(), fields.size()));
    for (std::size_t i = 0; i < fields.size(); ++i) is_used[i] = is_used[i] || !fields[i].empty();
  };
  const auto drop = [&](auto& fields) {
    auto kept = fields.begin();
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!fields[i].empty() || (i < is_used.size() && is_used[i])) std::swap(*kept++, fields[i]);
    }
    fields.erase(kept, fields.end());
  };
  for (const Row& row : table.rows) mark(row.fields);
  // A header of another width may be a title.
  for (const Heading& heading : table.headings) {
    if (heading.words.size() == is_used.size()) mark(heading.words);
  }
  for (Heading& heading : table.headings) drop(heading.words);
  for (Row& row : table.rows) drop(row.fields);
}

}  // namespace

std::optional<double> to_number(std::string_view field) {
  while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
  while (!field.empty() && is_blank(field.front())) field.remove_prefix(1);
  if (field.starts_with('+')) field.remove_prefix(1);
  std::array<char, 128> digits;
  if (field.size() > digits.size()) return std::nullopt;
  char* const end = std::replace_copy(field.begin(), field.end(), digits.data(), ',', '.');
  double value = 0;
  const std::from_chars_result result = std::from_chars(digits.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kMostShown = 40;
  return fmt::format("{:?}", text.substr(0, kMostShown)) + (text.size() > kMostShown ? "..." : "");
}

std::string_view plain_text(std::string_view bytes) {
  if (bytes.find('\0') != std::string_view::npos) {
    throw Error("the file is binary or UTF-16; save it as UTF-8 text");
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  return bytes;
}

std::string_view take_line(std::string_view& text) {
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  const std::string_view line(text.begin(), std::find_if(text.begin(), text.end(), ends_line));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

bool take_comment_mark(std::string_view& line) {
  const std::size_t start = line.find_first_not_of(" \t\"");
  if (start == std::string_view::npos) return false;
  const std::string_view rest = line.substr(start);
  if (!rest.starts_with('#') && !rest.starts_with('%') && !rest.starts_with("//")) return false;
  line = rest.substr(std::min(rest.find_first_not_of("#%/"), rest.size()));
  return true;
}

Fields split_line(std::string_view line) {
  Fields fields = split(line, false);
  if (line.find(',') == std::string_view::npos) return fields;
  const auto has_decimal_comma = [](std::string_view field) {
    return field.find(',') < field.size() - 1 && !field.starts_with(',') && to_number(field);
  };
  const bool is_quoted_list = line.find("\",") != std::string_view::npos;
  const bool commas_are_decimal = fields.size() > 1 && !is_quoted_list &&
                                  std::any_of(fields.begin(), fields.end(), has_decimal_comma);
  return commas_are_decimal ? fields : split(line, true);
}

double Row::number(std::size_t column) const {
  if (column >= fields.size()) fail(fmt::format("it ends after {} values", fields.size()));
  const std::optional<double> value = to_number(fields[column]);
  if (!value) fail(quote(fields[column]) + " is not a number");
  return *value;
}

double Row::finite_number(std::size_t column) const {
  const double value = number(column);
  if (!std::isfinite(value)) fail(quote(fields[column]) + " is not finite");
  return value;
}

void Row::fail(std::string_view cause) const {
  throw Error(fmt::format("line {}: {}", line, cause));
}

std::string_view Row::text(std::size_t first, std::size_t last) const {
  if (first >= last || last > fields.size()) fail("a file's name is missing");
  const char* begin = fields[first].data();
  return {begin, fields[last - 1].data() + fields[last - 1].size()};
}

std::optional<std::size_t> Table::column(std::string_view name) const {
  for (auto heading = headings.rbegin(); heading != headings.rend(); ++heading) {
    const auto found = std::ranges::find(heading->words, name);
    if (found != heading->words.end()) return found - heading->words.begin();
  }
  return std::nullopt;
}

std::vector<double> Table::numbers() const {
  std::vector<double> all;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.fields.size(); ++i) all.push_back(row.number(i));
  }
  return all;
}

Table parse_table(std::string_view text) {
  text = plain_text(text);
  Table table;
  for (std::size_t line_number = 1; !text.empty(); ++line_number) {
    std::string_view line = take_line(text);
    Row row{line_number, {}};
    if (line.size() > kMaxLineBytes) {
      row.fail(fmt::format("it is longer than the limit of {} bytes", kMaxLineBytes));
    }
    const bool is_comment = take_comment_mark(line);
    if (is_comment && !table.rows.empty()) continue;
    row.fields = split_line(line);
    if (row.fields.empty()) continue;
    if (is_comment || (table.rows.empty() && is_heading(row.fields))) {
      if (table.headings.size() == kMostHeadings) table.headings.erase(table.headings.begin());
      Heading& heading = table.headings.emplace_back(Heading{line, {}});
      for (const std::string_view name : row.fields) heading.words.push_back(lower_case(name));
    } else if (table.rows.size() == kMaxTableRows) {
      row.fail(fmt::format("the file passes the limit of {} rows", kMaxTableRows));
    } else {
      table.rows.push_back(std::move(row));
    }
  }
  drop_empty_columns(table);
  return table;
}

}  // namespace voxweld::scan_io
