#include "report.hpp"

#include <fmt/format.h>

#include <boost/beast/core/detail/base64.hpp>

#include "answer.hpp"
#include "figures.hpp"
#include "tables.hpp"

namespace filterbench::host {
namespace {

constexpr std::size_t most_answers = 12;

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; background: white; max-width: 1320px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc }
p, li { max-width: 62em }
.answer, .warning { border-left: 5px solid #0072B2; background: #eef5fa; padding: .6em 1em }
.warning { border-color: #D55E00; background: #fcf1e8 }
.note, figcaption { color: #4d4d4d; font-size: 14px }
.scroll { overflow: auto; max-height: 36em }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { padding: .25em .7em; text-align: right; white-space: nowrap }
th { position: sticky; top: 0; background: #e6e6e6 }
tr:nth-child(odd) { background: #f6f6f6 }
.text { text-align: left }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 560px), 1fr)); gap: 2em }
figure { margin: 0 }
img { width: 100%; max-width: 640px }
pre { font-size: 13px; white-space: pre-wrap }
</style>
)";

std::string tagged(const std::string& tag, std::string_view text) {
  return fmt::format("<{}>{}</{}>\n", tag, escape_markup(text), tag.substr(0, tag.find(' ')));
}

std::string preformatted(const Json& json) {
  std::string html = "<pre>";
  std::istringstream lines(json.dump(2, ' ', false, Json::error_handler_t::replace));
  for (std::string line; std::getline(lines, line);) html += escape_markup(line) + '\n';
  return html + "</pre>";
}

/// As an image, whatever the SVG holds can neither run nor load anything.
std::string figure_html(const Figure& figure) {
  namespace base64 = boost::beast::detail::base64;
  std::string data(base64::encoded_size(figure.svg.size()), '\0');
  base64::encode(data.data(), figure.svg.data(), figure.svg.size());
  return fmt::format(
      "<figure><img alt=\"{0}\" src=\"data:image/svg+xml;base64,{1}\"><figcaption>{0} "
      "<code>figures/{2}.pdf</code></figcaption></figure>\n",
      escape_markup(figure.caption), data, figure.name);
}

std::string answers_html(const Results& results, std::span<const Ranking> rankings) {
  std::string html;
  for (const Ranking& ranking : rankings.first(std::min(rankings.size(), most_answers)))
    html += tagged("p class=\"answer\"", answer_for(results, ranking));
  if (rankings.size() > most_answers)
    html += tagged("p", fmt::format("The ranking has the other {}.", rankings.size() - most_answers));
  if (const auto failed = std::ranges::count_if(
          results.outcomes, [](const Outcome& outcome) { return !outcome.why_failed().empty(); }))
    html += tagged("p class=\"warning\"",
                   fmt::format("{} of {} cells failed; the causes are listed under Failures.", failed,
                               results.cells.size()));
  for (const Verdict& verdict : results.verdicts) {
    if (!verdict.met) html += tagged("p class=\"warning\"", "An expectation was missed. " + verdict.text);
  }
  return html;
}

std::string figures_html(std::span<const Figure> figures, std::size_t rankings) {
  std::string html;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    if (i == 0 || figures[i].section != figures[i - 1].section)
      html += tagged("h2", figures[i].section) + "<div class=\"figures\">\n";
    html += figure_html(figures[i]);
    if (i + 1 == figures.size() || figures[i].section != figures[i + 1].section) html += "</div>\n";
  }
  if (rankings > most_figure_groups)
    html += tagged(
        "p class=\"note\"",
        fmt::format("Only the first {} systems or problems have figures of their own.", most_figure_groups));
  return html;
}

std::vector<std::pair<std::string, Table>> tables_of(const Results& results,
                                                     std::span<const Ranking> rankings) {
  std::vector<std::pair<std::string, Table>> tables;
  if (!rankings.empty()) tables.emplace_back("ranking", ranking_table(results, rankings));
  for (const std::string& over : results.overs)
    tables.emplace_back("summary-" + over, summary_table(results, over));
  tables.emplace_back("fit", fit_table(results));
  tables.emplace_back("tuning", tuning_table(results));
  tables.emplace_back("failures", failure_table(results));
  tables.emplace_back("inapplicable", inapplicable_table(results));
  tables.emplace_back("tallies", tally_table(results));
  tables.emplace_back("timing", timing_table(results));
  std::erase_if(tables, [](const auto& named) { return named.second.rows.size() == 1; });
  return tables;
}

}  // namespace

std::string write_report(const Results& results, std::span<const Ranking> rankings, ResultFolder& folder) {
  const auto save = [&](const std::string& name, const std::string& bytes) {
    folder.write(name, [&](std::ostream& out) { out << bytes; });
  };
  std::vector<Figure> figures = compose_figures(results, rankings);
  std::string obstacle = draw(figures);
  const auto tables = tables_of(results, rankings);

  const std::string title =
      "filterbench: " + results.cells[0].labels[0] +
      (results.cells.back().labels[0] != results.cells[0].labels[0] ? " and others" : "");
  std::string page =
      page_head + tagged("title", title) + tagged("h1", title) + answers_html(results, rankings);
  if (const Json description = results.resolved.value("description", Json()); description.is_string())
    page += tagged("p", description.get<std::string>());
  if (!obstacle.empty()) page += tagged("p class=\"warning\"", obstacle);
  if (!tables.empty()) page += as_html(tables[0].second);
  page += figures_html(figures, results.of_filters() ? rankings.size() : 0) + tagged("h2", "Tables");
  for (const auto& [name, table] : tables) {
    if (name != tables[0].first) page += as_html(table);
    save("tables/" + name + ".md", as_markdown(table));
    save("tables/" + name + ".tex", as_latex(table));
  }
  page += tagged("h2", "What was run") + "<details><summary>The scenario, with every default</summary>" +
          preformatted(results.resolved) +
          "</details>\n<details><summary>Plugins, build and machine</summary>" +
          preformatted(results.provenance) + "</details>\n</html>\n";
  for (const Figure& figure : figures) {
    save("figures/" + figure.name + ".svg", figure.svg);
    save("figures/" + figure.name + ".pdf", figure.pdf);
  }
  save("report.html", page);
  folder.commit(ResultFolder::report);
  return obstacle;
}

}  // namespace filterbench::host
