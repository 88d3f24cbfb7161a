#include "table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <numeric>

namespace filterbench::host {
namespace {

constexpr std::size_t line_width = 120;

std::string escape(std::string_view text, const std::map<char, std::string_view>& replacements) {
  std::string safe;
  for (const char letter : text) {
    if (const auto found = replacements.find(letter); found != replacements.end()) {
      safe += found->second;
    } else {
      safe += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return safe;
}

std::string escape_latex(std::string_view text) {
  static const std::map<char, std::string_view> specials{{'&', "\\&"},
                                                         {'%', "\\%"},
                                                         {'$', "\\$"},
                                                         {'#', "\\#"},
                                                         {'_', "\\_"},
                                                         {'{', "\\{"},
                                                         {'}', "\\}"},
                                                         {'~', "\\textasciitilde{}"},
                                                         {'^', "\\textasciicircum{}"},
                                                         {'\\', "\\textbackslash{}"},
                                                         {'<', "\\textless{}"},
                                                         {'>', "\\textgreater{}"},
                                                         {'|', "\\textbar{}"},
                                                         {'[', "{[}"},
                                                         {']', "{]}"},
                                                         {'*', "{*}"}};
  return boost::replace_all_copy(escape(text, specials), "±", "$\\pm$");
}

bool is_text(const Table& table, std::size_t column) {
  return column < table.text_columns || (table.ends_in_text && column + 1 == table.rows[0].size());
}

/// Joins `cell(text, column)` over a row.
std::string joined(const Row& row, std::string_view separator, auto cell) {
  std::string line;
  for (std::size_t c = 0; c < row.size(); ++c) line.append(c > 0 ? separator : "").append(cell(row[c], c));
  return line;
}

std::string aligned(const Table& table, const std::vector<std::size_t>& widths, std::size_t first,
                    std::size_t end) {
  std::string text;
  const auto add_line = [&](const Row& row) {
    text += joined(row, "", [&](const std::string& cell, std::size_t c) {
      if (c >= table.text_columns && (c < first || c >= end)) return std::string();
      const std::string padding(widths[c] - letters(cell), ' ');
      return (is_text(table, c) ? cell + padding : padding + cell) + "  ";
    });
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  };
  Row rule;
  for (const std::size_t width : widths) rule.emplace_back(width, '-');
  for (const Row& row : table.rows) {
    add_line(row);
    if (&row == table.rows.data()) add_line(rule);
  }
  return text + '\n';
}

}  // namespace

std::size_t letters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

std::string escape_markup(std::string_view text) {
  static const std::map<char, std::string_view> specials{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}};
  return escape(text, specials);
}

std::string escape_markdown(std::string_view text) {
  static const std::map<char, std::string_view> specials{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'\\', "\\\\"}, {'|', "\\|"}, {'`', "\\`"}, {'*', "\\*"},
      {'_', "\\_"},   {'[', "\\["},  {']', "\\]"},  {'~', "\\~"},   {'$', "\\$"}, {'#', "\\#"}};
  return escape(text, specials);
}

std::string as_terminal(const Table& table) {
  std::vector<std::size_t> widths(table.rows[0].size());
  for (const Row& row : table.rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], letters(row[c]));
  }
  const auto width_of = [&](std::size_t from, std::size_t to) {
    return std::reduce(widths.data() + from, widths.data() + to) + 2 * (to - from);
  };
  std::string text = table.title.empty() ? "" : table.title + "\n\n";
  std::size_t end = table.text_columns;
  do {  // the labels, beside as many other columns as fit on a line
    const std::size_t first = end++;
    while (end < widths.size() &&
           (table.ends_in_text || width_of(0, table.text_columns) + width_of(first, end + 1) <= line_width))
      ++end;
    text += aligned(table, widths, first, end);
  } while (end < widths.size());
  return table.note.empty() ? text : text + table.note + "\n\n";
}

std::string as_markdown(const Table& table) {
  std::string text = table.title.empty() ? "" : "### " + escape_markdown(table.title) + "\n\n";
  for (const Row& row : table.rows) {
    text += fmt::format("| {} |\n",
                        joined(row, " | ", [](const auto& cell, auto) { return escape_markdown(cell); }));
    if (&row != table.rows.data()) continue;
    text += fmt::format(
        "|{}|\n", joined(row, "|", [&](const auto&, auto c) { return is_text(table, c) ? "---" : "--:"; }));
  }
  return text + (table.note.empty() ? "\n" : "\n" + escape_markdown(table.note) + "\n\n");
}

std::string as_latex(const Table& table) {
  std::string text = fmt::format(
      "% {} {}\n\\begin{{tabular}}{{{}}}\n\\hline\n", escape_latex(table.title), escape_latex(table.note),
      joined(table.rows[0], "", [&](const auto&, auto c) { return is_text(table, c) ? "l" : "r"; }));
  for (const Row& row : table.rows) {
    text += joined(row, " & ", [&](const std::string& cell, std::size_t c) {
      return !is_text(table, c) && cell.starts_with('-') ? "$-$" + escape_latex(cell.substr(1))
                                                         : escape_latex(cell);
    });
    text += &row == table.rows.data() ? " \\\\\n\\hline\n" : " \\\\\n";
  }
  return text + "\\hline\n\\end{tabular}\n";
}

std::string as_html(const Table& table) {
  std::string text = fmt::format("<h3>{}</h3>\n<div class=\"scroll\"><table>\n", escape_markup(table.title));
  for (const Row& row : table.rows) {
    const char* tag = &row == table.rows.data() ? "th" : "td";
    text += fmt::format("<tr>{}</tr>\n", joined(row, "", [&](const auto& cell, auto c) {
                          return fmt::format("<{0}{1}>{2}</{0}>", tag,
                                             is_text(table, c) ? " class=\"text\"" : "", escape_markup(cell));
                        }));
  }
  return text + "</table></div>\n" +
         (table.note.empty() ? "" : "<p class=\"note\">" + escape_markup(table.note) + "</p>\n");
}

}  // namespace filterbench::host
