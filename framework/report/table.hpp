// A table of text, in each form that people read. Whatever a cell holds stays text in all of them.
#pragma once

#include <string>
#include <vector>

namespace filterbench::host {

using Row = std::vector<std::string>;

struct Table {
  std::string title;
  std::vector<Row> rows;     ///< the first is the header
  std::size_t text_columns;  ///< these are set left, and repeated if the table must be split
  std::string note{};
  bool ends_in_text = false;
};

std::string as_terminal(const Table& table);
std::string as_markdown(const Table& table);
std::string as_latex(const Table& table);
std::string as_html(const Table& table);

/// For HTML and XML.
std::string escape_markup(std::string_view text);
std::string escape_markdown(std::string_view text);

std::size_t letters(std::string_view utf8);

}  // namespace filterbench::host
