#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "figure.hpp"
#include "platform/program.hpp"
#include "table.hpp"

namespace filterbench::host {
namespace {

// Okabe and Ito's colours, which people with any colour blindness can tell apart.
constexpr std::array<const char*, most_series> colours{"0072B2", "D55E00", "009E73", "CC79A7",
                                                       "E69F00", "56B4E9", "777777"};
constexpr std::array<const char*, most_series> dashes{"solid", "(10,4)", "(3,3)", "(10,3,2,3)",
                                                      "(6,6)", "(16,4)", "(2,6)"};
constexpr std::array<int, most_series> point_types{7, 5, 9, 13, 11, 6, 4};
constexpr int figure_width = 640, text_height = 18;
constexpr std::size_t most_letters = 64;

/// Shortened in the middle.
std::string shortened(const std::string& text, std::size_t most) {
  if (letters(text) <= most) return text;
  const auto boundary = [&](std::size_t at) {
    while ((static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U) --at;
    return at;
  };
  return text.substr(0, boundary(most / 3)) + "…" +
         text.substr(boundary(text.size() - (most - most / 3 - 1)));
}

/// Between single quotes gnuplot expands nothing. It misreads a doubled quote at the start of a string, so
/// quotes become apostrophes.
std::string gnuplot_text(const std::string& text, std::size_t most = most_letters) {
  std::string safe = boost::replace_all_copy(shortened(text, most), "'", "’");
  std::ranges::replace_if(safe, [](unsigned char letter) { return letter < ' '; }, ' ');
  return "'" + safe + "'";
}

bool is_drawable(const Mark& mark) { return abs(mark.x) < 1e100 && abs(mark.y) < 1e100; }
double spread_of(const Mark& mark) { return mark.spread > 0 && mark.spread < 1e100 ? mark.spread : 0; }

struct Extent {
  double least = infinity, most = -infinity;
  double least_mark = infinity;
  bool logarithmic = false;

  void cover(double value, double spread) {
    least_mark = std::min(least_mark, value);
    least = std::min(least, value - spread);
    most = std::max(most, value + spread);
  }

  /// Settles the scale, and leaves a margin.
  void finish(const Axis& axis) {
    logarithmic = axis.logarithmic && least_mark > 0 && most > 8 * least_mark;
    if (logarithmic) least = std::max(least, least_mark / 2);
    const double margin =
        logarithmic
            ? std::pow(most / least, 0.04)
            : std::max({0.04 * (most - least), 1e-6 * abs(most), most == 0 && least == 0 ? 1 : 1e-100});
    least = logarithmic ? least / margin : least - margin;
    most = logarithmic ? most * margin : most + margin;
  }

  [[nodiscard]] std::string commands(char name, const Axis& axis) const {
    std::string text =
        fmt::format("set {0}range [{1:.17e}:{2:.17e}]\nset {0}label {3}\nset format {0} '%.9g'\n", name,
                    least, most, gnuplot_text(axis.label));
    if (!logarithmic) return text;
    text += fmt::format("set logscale {}\n", name);
    if (most > 300 * least) return text;
    std::vector<std::string> ticks;
    for (int power = static_cast<int>(std::floor(std::log10(least))); std::pow(10, power) <= most; ++power) {
      for (const int digit : {1, 2, 5}) ticks.push_back(fmt::format("{}e{}", digit, power));
    }
    return text + fmt::format("set {}tics ({})\n", name, fmt::join(ticks, ","));
  }
};

std::string axes_of(const Figure& figure, double& y_floor) {
  Extent x, y;
  for (const Series& series : figure.series) {
    const bool sideways = series.style == Series::sideways_bars;
    for (const Mark& mark : series.marks) {
      if (!is_drawable(mark)) continue;
      x.cover(mark.x, sideways ? spread_of(mark) : 0);
      y.cover(mark.y, sideways ? 0 : spread_of(mark));
    }
  }
  if (!figure.rows.empty()) y.cover(0, 0.5), y.cover(1.0 - static_cast<double>(figure.rows.size()), 0.5);
  x.finish(figure.x);
  y.finish(figure.y);
  y_floor = y.least;
  if (figure.shape == Figure::polar) {
    const double ring = std::ceil(y.most / 2.5);
    return fmt::format(
        "set polar\nset size square\nunset border\nset border polar lc rgb '#444444'\nunset xtics\nunset "
        "ytics\nunset raxis\n"
        "set ttics 0,45 format '%g°'\nset grid polar pi/4 lc rgb '#dddddd' dt solid\nset rrange [0:{:.17e}]\n"
        "set rtics {:.17e} scale 0 format ''\nset tmargin 2\nset label {} at polar 1.2,{:.17e} tc rgb "
        "'#555555'\n"
        "set label {} at polar 1.2,{:.17e} tc rgb '#555555'\n",
        3 * ring, ring, gnuplot_text(fmt::format("{} {}", figure.y.label, ring)), ring,
        gnuplot_text(fmt::format("{}", 2 * ring)), 2 * ring);
  }
  if (figure.shape == Figure::square) {  // one scale on both axes, in a frame of 3 by 2
    const double half = std::max((x.most - x.least) / 3, (y.most - y.least) / 2);
    x.cover((x.least + x.most) / 2, 1.5 * half);
    y.cover((y.least + y.most) / 2, half);
  }
  std::string text = x.commands('x', figure.x) + y.commands('y', figure.y) +
                     (figure.shape == Figure::square ? "set size ratio -1\n" : "");
  std::size_t widest = 0;
  for (int i = 0; i < std::ssize(figure.rows); ++i) {
    widest = std::max(widest, std::min<std::size_t>(letters(figure.rows[i]), 48));
    text += fmt::format("set label {} at graph 0, first {} right offset -1,0\n",
                        gnuplot_text(figure.rows[i], 48), -i);
  }
  if (widest == 0) return text;
  return text + fmt::format("set ytics 1 scale 0 format ''\nunset ylabel\nset lmargin at screen {}\n{}",
                            (7.2 * static_cast<double>(widest) + 20) / figure_width,
                            x.logarithmic ? "" : fmt::format("set xtics {:.0e}\n", (x.most - x.least) / 4));
}

const char* colour_of(const Series& series) {
  return series.colour == Series::neutral ? "000000" : colours[series.colour % most_series];
}

std::string clauses_of(const Series& series, const std::string& data) {
  const bool neutral = series.colour == Series::neutral;
  const int look = neutral ? 0 : series.colour % most_series;
  const char* colour = colour_of(series);
  const std::string title = series.title.empty() ? "notitle" : "title " + gnuplot_text(series.title);
  const auto drawn = [&](const std::string& how) {
    return fmt::format("{} {} lc rgb '#{}' {}", data, how, colour, title);
  };
  const std::string stroke = neutral ? "lw 1.2" : fmt::format("lw 2 dt {}", dashes[look]);
  const std::string marks = fmt::format("pt {} ps 0.8 lw 1.5", point_types[look]);
  switch (series.style) {
    case Series::line:
    case Series::band:
      return drawn("using 1:2 with lines " + stroke);
    case Series::joined_bars:
      return fmt::format("{} using 1:2 with lines {} lc rgb '#{}' notitle, {}", data, stroke, colour,
                         drawn("using 1:2:3:4 with yerrorbars " + marks));
    case Series::bars:
      return drawn("using 1:2:3:4 with yerrorbars " + marks);
    case Series::sideways_bars:
      return drawn("using 1:2:3:4 with xerrorbars " + marks);
    case Series::dots:
      return drawn(fmt::format("using 1:2 with points pt {} ps 0.45", point_types[look]));
  }
  return "";
}

/// Follows each picture in gnuplot's output. No label can hold it, for an SVG escapes its brackets.
constexpr std::string_view end_of_picture = "<end of a picture from filterbench>\n";

/// Prints the SVG and then the PDF.
std::string script_of(const Figure& figure) {
  double y_floor = 0;
  std::string text =
      "reset\nset border 3 lc rgb '#444444'\nset tics nomirror out scale 0.6\nset grid lc rgb '#e4e4e4' dt "
      "solid\n"
      "set rmargin 4\nset errorbars 0.6\n" +
      axes_of(figure, y_floor);
  std::vector<std::string> clauses;
  std::string bands;  // they lie under all the lines
  const double opacity = 0.25 / std::sqrt(static_cast<double>(figure.series.size()));
  std::size_t keys = 0, widest = 0;
  for (const Series& series : figure.series) {
    const std::string data = fmt::format("$series{}", clauses.size());
    text += data + " << END\n";
    for (const Mark& mark : series.marks) {
      const bool sideways = series.style == Series::sideways_bars;
      const double centre = sideways ? mark.x : mark.y, spread = spread_of(mark);
      text += is_drawable(mark) ? fmt::format("{:.10g} {:.10g} {:.10g} {:.10g}\n", mark.x, mark.y,
                                              sideways ? centre - spread : std::max(centre - spread, y_floor),
                                              centre + spread)
                                : "\n";
    }
    text += "END\n";
    clauses.push_back(clauses_of(series, data));
    if (series.style == Series::band)
      bands += fmt::format(
          "{} using 1:3:4 with filledcurves fs transparent solid {} noborder lc rgb '#{}' notitle, ", data,
          opacity, colour_of(series));
    keys += series.title.empty() ? 0 : 1;
    widest = std::max(widest, letters(series.title));
  }
  // The key has room of its own below the axes, so that it never covers anything.
  const std::size_t columns = widest <= 14   ? 3
                              : widest <= 28 ? 2
                                             : 1,
                    key_rows = (keys + columns - 1) / columns;
  const auto key_height = static_cast<double>(text_height * key_rows);
  const double height =
      key_height + (figure.rows.empty() ? 390 : 90 + 20 * static_cast<double>(figure.rows.size()));
  text += fmt::format("set bmargin at screen {}\n",
                      (key_height + (figure.shape == Figure::polar ? 44 : 74)) / height);
  text += keys == 0 ? "unset key\n"
                    : fmt::format(
                          "set key at screen 0.5, screen {} center top Left reverse vertical maxrows {} "
                          "samplen 3 width 1\n",
                          (key_height + 8) / height, key_rows);
  for (const std::string& terminal :
       {fmt::format("svg size {},{} font 'DejaVu Sans,12' background 'white'", figure_width, height),
        fmt::format("pdfcairo size {}in,{}in font 'DejaVu Sans,11.5'", figure_width / 100.0, height / 100)}) {
    // Leaving a terminal completes its picture.
    text += fmt::format("set terminal {} noenhanced\nplot {}{}\nset terminal unknown\nprint '{}'\n", terminal,
                        bands, fmt::join(clauses, ", "), end_of_picture.substr(0, end_of_picture.size() - 1));
  }
  return text;
}

}  // namespace

std::string draw(std::vector<Figure>& figures) {
  for (Figure& figure : figures)
    std::erase_if(figure.series,
                  [](const Series& series) { return std::ranges::none_of(series.marks, is_drawable); });
  std::erase_if(figures, [](const Figure& figure) { return figure.series.empty(); });
  std::string script = "set encoding utf8\nset print '-'\n";
  for (const Figure& figure : figures) script += script_of(figure);

  const auto run = run_program("gnuplot", {"--default-settings"}, script);
  if (!run || run->status != 0) figures.clear();
  if (!run)
    return "The figures need gnuplot. Install it (on Debian: apt-get install gnuplot-nox), then run "
           "'filterbench report' on this folder.";
  if (run->status != 0)
    return "gnuplot could not draw the figures: " +
           run->errors.substr(run->errors.size() - std::min<std::size_t>(run->errors.size(), 300));
  std::size_t start = 0;
  for (Figure& figure : figures) {
    for (std::string* picture : {&figure.svg, &figure.pdf}) {
      const std::size_t end = run->output.find(end_of_picture, start);
      if (end == std::string::npos) return figures.clear(), "gnuplot did not draw all of the figures.";
      *picture = run->output.substr(start, end - start);
      start = end + end_of_picture.size();
    }
  }
  return "";
}

}  // namespace filterbench::host
