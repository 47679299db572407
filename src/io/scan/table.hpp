#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Tables of numbers and names, as programs, people and spreadsheets save them.
namespace voxweld::scan_io {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Takes a decimal point or comma, whatever the locale. "nan" and "inf" are numbers.
std::optional<double> to_number(std::string_view field);
/// The start of a user's text, in quotes and fit for a message.
std::string quote(std::string_view text);
/// Drops a UTF-8 byte-order mark. Throws for what is not UTF-8 or ASCII text, such as UTF-16.
std::string_view plain_text(std::string_view bytes);

/// Removes the first line, with its end of any kind.
std::string_view take_line(std::string_view& text);
/// Removes what starts a comment line, if anything does.
bool take_comment_mark(std::string_view& line);
/// Commas part the fields, unless something else does and they stand inside numbers: "0,5 1,25".
std::vector<std::string_view> split_line(std::string_view line);

/// Points into the text that was parsed.
struct Row {
  std::size_t line = 0;
  std::vector<std::string_view> fields;

  /// These throw an Error that names the line.
  [[nodiscard]] double number(std::size_t column) const;
  [[nodiscard]] double finite_number(std::size_t column) const;
  [[noreturn]] void fail(std::string_view cause) const;

  /// Columns [first, last) as they were written: a path, which may have spaces.
  [[nodiscard]] std::string_view text(std::size_t first, std::size_t last) const;
};

/// A title, a comment or a header.
struct Heading {
  /// Without a comment's mark.
  std::string_view line;
  /// In lower case.
  std::vector<std::string> words;
};

struct Table {
  /// The last few before the data.
  std::vector<Heading> headings;
  std::vector<Row> rows;

  /// By the last heading that has this name.
  [[nodiscard]] std::optional<std::size_t> column(std::string_view name) const;
  /// Every field, row after row.
  [[nodiscard]] std::vector<double> numbers() const;
};

/// Fields are parted by spaces, tabs, commas or semicolons, and may be quoted. Blank lines,
/// comments and leading rows of words are not data.
Table parse_table(std::string_view text);

}  // namespace voxweld::scan_io
